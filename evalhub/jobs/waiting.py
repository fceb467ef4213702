"""Commands do their jobs in their own process, so that they need no server."""

import time
from collections.abc import Sequence

from evalhub.common.console import progress_display, say, warn
from evalhub.jobs.models import Job, State
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.jobs.recovery import recover
from evalhub.jobs.runner import run_job
from metrics.errors import InputError

_POLL_SECONDS = 0.2


def finish_here(jobs: Sequence[Job]) -> None:
    """For a command whose whole purpose is these jobs."""
    if problems := _run_all(jobs):
        raise InputError(" ".join(problems))


def score_here(jobs: Sequence[Job]) -> None:
    """For the scoring that follows a command's own work, which a broken column must not turn into a failure."""
    warn(_run_all(jobs))


def _run_all(jobs: Sequence[Job]) -> list[str]:
    """Returns what went wrong."""
    try:
        for job in jobs:
            _run_or_wait(job)
            if job.queue == MODEL_QUEUE:
                say(*job.log.splitlines())
    except KeyboardInterrupt:
        Job.objects.filter(pk__in=[job.pk for job in jobs], state=State.QUEUED).update(state=State.CANCELLED)
        raise
    return [job.error or f"{job.title} was cancelled." for job in jobs if job.state != State.DONE]


def _run_or_wait(job: Job) -> None:
    """If a worker took the job first, wait for it, and take over if that worker is lost."""
    with progress_display() as show:
        while job.is_active:
            afterwards = run_job(job.pk, show)
            if not afterwards or afterwards.is_active:
                time.sleep(_POLL_SECONDS)
                recover()
            job.refresh_from_db()
            show(job.progress, job.step)
