import time

from evalhub.console import progress_display
from evalhub.jobs.control import recover
from evalhub.jobs.models import Job, State
from evalhub.jobs.runner import run_job
from metrics.errors import InputError


def finish_here(job: Job) -> None:
    """Run a job in this process, so that a command needs no server. If a worker took it first, wait for that."""
    with progress_display() as show:
        while job.is_active:
            if not run_job(job.pk, show):
                time.sleep(0.2)
                recover()
            job.refresh_from_db()
            show(job.progress, job.step)
    if job.state != State.DONE:
        raise InputError(job.error or "The job was cancelled.")
