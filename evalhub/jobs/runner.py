"""Claims a job and runs it, in a Celery worker or in a command."""

import logging
from contextlib import suppress

from django.db import Error, close_old_connections, connection
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from evalhub.common.outages import is_outage
from evalhub.jobs.attempts import Attempt, Stopped, Watcher, place, shutting_down
from evalhub.jobs.failures import explain
from evalhub.jobs.handlers import handler_for
from evalhub.jobs.models import Job, State

logger = logging.getLogger(__name__)

MOST_OUTAGES = 20
under_way: set[Attempt] = set()
# Sent in a worker with `benchmark` once a job of it has ended, for work that nobody waits for.
job_ended = Signal()


def give_jobs_back() -> None:
    """Requeue this process's jobs at once: it may be killed before a slow batch reaches its next report."""
    shutting_down.set()
    for attempt in list(under_way):
        attempt.update(state=State.QUEUED)


def run_job(job_id: int, watcher: Watcher = lambda fraction, step: None) -> Job | None:
    """Run a queued job to its end. Returns None if it was not there to be claimed, or has been deleted."""
    job = Job.objects.select_related("benchmark").filter(pk=job_id, state=State.QUEUED).first()
    # A message can arrive twice. Both workers then read the same row, and only one's conditional UPDATE matches it.
    if not job or not Job.objects.filter(pk=job_id, state=State.QUEUED, attempt=job.attempt).update(
        state=State.RUNNING, attempt=F("attempt") + 1, touched=timezone.now(), place=place(), announced=False
    ):
        return None
    job.attempt += 1
    under_way.add(attempt := Attempt(job, watcher))
    try:
        with attempt.beating():
            handler_for(job).run(attempt)
        if attempt.update(state=State.DONE, progress=1, step="", finished=timezone.now()):
            job.pieces.all().delete()
    except Stopped:
        attempt.update(state=State.QUEUED)
    except KeyboardInterrupt:
        attempt.update(state=State.CANCELLED, finished=timezone.now())
        raise
    except Exception as error:
        _end_badly(attempt, error)
    finally:
        under_way.discard(attempt)
    return Job.objects.select_related("benchmark").filter(pk=job_id).first()


def announce(jobs: QuerySet[Job]) -> None:
    """Send `job_ended` for those that have ended since it was last sent, once for each benchmark."""
    ended = jobs.filter(announced=False, finished__isnull=False)
    for job in {job.benchmark_id: job for job in ended.select_related("benchmark")}.values():
        if ended.filter(benchmark=job.benchmark).update(announced=True):
            job_ended.send(sender=None, benchmark=job.benchmark)


def _end_badly(attempt: Attempt, error: Exception) -> None:
    if not connection.in_atomic_block:
        close_old_connections()
    if is_outage(error) and attempt.job.outages < MOST_OUTAGES:
        logger.warning("Job %s will be tried again: %s", attempt.job.pk, error)
        # If this fails too, the job goes silent, which also queues it again.
        with suppress(Error):
            attempt.update(state=State.QUEUED, outages=F("outages") + 1, step="")
    else:
        attempt.update(state=State.FAILED, step="", error=explain(error), finished=timezone.now())
