"""Background work: jobs as rows, and the Celery workers that do them. docs/jobs.md has a job's life."""
