"""Graph generators and link scorers. `generators` runs one by name, and `base` says what a new one must be."""
