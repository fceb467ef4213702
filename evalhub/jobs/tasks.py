import logging
import threading

from django.db import close_old_connections

from evalhub.celery import app
from evalhub.jobs.failures import is_outage
from evalhub.jobs.runner import job_ended, run_job

logger = logging.getLogger(__name__)

# Held while this process helps with another's job. It stops after its piece when a job of its own has arrived.
helping = threading.Lock()
arrived: list[int] = []


@app.task(name="evalhub.work")
def work(job_id: int) -> None:
    arrived.append(job_id)
    try:
        with helping:
            close_old_connections()
        if (job := run_job(job_id)) and not job.is_active:
            job_ended.send(sender=None, job=job)
    except Exception as error:
        if not is_outage(error):
            raise
        logger.warning("Job %s waits for the database: %s", job_id, error)
    finally:
        arrived.remove(job_id)
