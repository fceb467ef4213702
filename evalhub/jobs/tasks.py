from django.db import close_old_connections

from evalhub.celery import app
from evalhub.jobs.runner import job_ended, run_job


@app.task(name="evalhub.work")
def work(job_id: int) -> None:
    close_old_connections()
    if (job := run_job(job_id)) and not job.is_active:
        job_ended.send(sender=None, job=job)
