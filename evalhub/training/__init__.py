"""Training models for metrics and generators: into a folder, or as a job whose model a benchmark keeps."""
