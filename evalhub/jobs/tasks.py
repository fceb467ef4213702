import logging
import os
import sys
import threading

from django.db import close_old_connections

from evalhub.common.outages import is_outage
from evalhub.jobs.celery_app import app
from evalhub.jobs.failures import damaged
from evalhub.jobs.models import Job, State
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.jobs.runner import announce, run_job

logger = logging.getLogger(__name__)

# Held while this process helps with another's job. It stops after its piece when a job of its own has arrived.
helping = threading.Lock()
arrived: list[int] = []


def start_afresh() -> None:
    logger.warning("The model worker starts again, to be rid of what that error left behind.")
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


@app.task(name="evalhub.work")
def work(job_id: int) -> None:
    arrived.append(job_id)
    try:
        with helping:
            close_old_connections()
        job = run_job(job_id)
        if job and job.queue == MODEL_QUEUE and damaged.is_set():
            # A fresh process may well succeed, so the job gets one more try.
            Job.objects.filter(pk=job_id, state=State.FAILED, tried_afresh=False).update(
                state=State.QUEUED, error="", finished=None, tried_afresh=True
            )
            start_afresh()
        announce(Job.objects.filter(pk=job_id))
    except Exception as error:
        if not is_outage(error):
            raise
        logger.warning("Job %s waits for the database: %s", job_id, error)
    finally:
        arrived.remove(job_id)
