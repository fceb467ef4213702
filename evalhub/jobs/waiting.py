import time
from collections.abc import Sequence

from evalhub.common.console import progress_display, say, warn
from evalhub.jobs.control import recover
from evalhub.jobs.models import Job, State
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.jobs.runner import run_job
from metrics.errors import InputError


def finish_here(jobs: Sequence[Job]) -> None:
    """For a command whose whole purpose is these jobs."""
    if problems := _run_all(jobs):
        raise InputError(" ".join(problems))


def score_here(jobs: Sequence[Job]) -> None:
    """For the scoring that follows a command's own work, which a broken column must not turn into a failure."""
    warn(_run_all(jobs))


def _run_all(jobs: Sequence[Job]) -> list[str]:
    """Run jobs in this process, so that a command needs no server. If a worker took one first, wait for that.

    Returns what went wrong.
    """
    try:
        for job in jobs:
            with progress_display() as show:
                while job.is_active:
                    if not (ended := run_job(job.pk, show)) or ended.is_active:
                        time.sleep(0.2)
                        recover()
                    job.refresh_from_db()
                    show(job.progress, job.step)
            if job.queue == MODEL_QUEUE:
                say(*job.log.splitlines())
    except KeyboardInterrupt:
        Job.objects.filter(pk__in=[job.pk for job in jobs], state=State.QUEUED).update(state=State.CANCELLED)
        raise
    return [job.error or f"{job.title} was cancelled." for job in jobs if job.state != State.DONE]
