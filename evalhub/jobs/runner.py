"""The steps of a job's life that commands and workers have in common: its claim, its end, and what follows."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, close_old_connections, connection
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from evalhub.common.outages import is_outage
from evalhub.jobs.attempts import Attempt, Stopped, Watcher, worker_name
from evalhub.jobs.failures import explain
from evalhub.jobs.handlers import handler_for
from evalhub.jobs.models import Job, State

logger = logging.getLogger(__name__)

MOST_OUTAGES = 20
# Sent in a worker with `benchmark` once a job of it has ended, for work that nobody waits for.
job_ended = Signal()


def run_job(job_id: int, watcher: Watcher | None = None) -> Job | None:
    """Run a queued job to its end in this process. None if it was not there to be claimed, or has been deleted."""
    job = claim_job(job_id)
    if not job:
        return None
    attempt = Attempt(job, watcher)
    with running(attempt):
        handler_for(job).run(attempt)
        mark_done(attempt)
    return Job.objects.select_related("benchmark").filter(pk=job_id).first()


def claim_job(job_id: int, holder: str = "") -> Job | None:
    """Begin the next attempt at a queued job. None if it is not queued, or another was quicker."""
    queued = Job.objects.filter(pk=job_id, state=State.QUEUED)
    job = queued.select_related("benchmark").first()
    if not job:
        return None
    # A message can arrive twice. Both workers then read the same row, and only one's conditional UPDATE matches it.
    claimed = queued.filter(attempt=job.attempt).update(
        state=State.RUNNING,
        attempt=F("attempt") + 1,
        touched=timezone.now(),
        place=worker_name(),
        holder=holder,
        distributed=False,
        announced=False,
    )
    if not claimed:
        return None
    job.attempt += 1
    return job


@contextmanager
def running(attempt: Attempt) -> Iterator[None]:
    """Keep the attempt alive, and turn whatever ends it early into the job's next state."""
    try:
        with attempt.heartbeat():
            yield
    except Stopped:
        attempt.update(state=State.QUEUED)
    except KeyboardInterrupt:
        attempt.update(state=State.CANCELLED, finished=timezone.now())
        raise
    except Exception as error:
        _end_with_error(attempt, error)


def mark_done(attempt: Attempt) -> None:
    """The pieces go too, since only a retry needs them."""
    if attempt.update(state=State.DONE, progress=1, step="", finished=timezone.now()):
        attempt.job.pieces.all().delete()


def _end_with_error(attempt: Attempt, error: Exception) -> None:
    if not connection.in_atomic_block:
        close_old_connections()
    if is_outage(error) and attempt.job.outages < MOST_OUTAGES:
        logger.warning("Job %s will be tried again: %s", attempt.job.pk, error)
        # If this fails too, the job goes silent, which also queues it again.
        with suppress(Error):
            attempt.update(state=State.QUEUED, outages=F("outages") + 1, step="")
    else:
        attempt.update(state=State.FAILED, step="", error=explain(error), finished=timezone.now())


def announce(jobs: QuerySet[Job]) -> None:
    """Send `job_ended` for those that have ended since it was last sent, once for each benchmark."""
    ended = jobs.filter(announced=False, finished__isnull=False)
    benchmarks = {job.benchmark_id: job.benchmark for job in ended.select_related("benchmark")}
    for benchmark in benchmarks.values():
        if ended.filter(benchmark=benchmark).update(announced=True):
            job_ended.send(sender=None, benchmark=benchmark)
