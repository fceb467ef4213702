"""Starting, cancelling and retrying jobs."""

from collections.abc import Iterable
from functools import partial

from django.db import transaction
from django.utils import timezone

from evalhub.jobs.celery_app import JOB_TASK, send
from evalhub.jobs.models import ACTIVE, Job, State
from evalhub.jobs.quota import charge
from metrics.errors import InputError


def wake_worker(jobs: Iterable[Job]) -> None:
    """Send each queued job to its queue, once the current transaction has made it visible."""
    for job in jobs:
        transaction.on_commit(partial(send, JOB_TASK, job.pk, job.queue))


def cancel(job: Job) -> None:
    """What the job has stored stays. Its workers notice at their next report."""
    active = Job.objects.filter(pk=job.pk, state__in=ACTIVE)
    if not active.update(state=State.CANCELLED, step="", finished=timezone.now()):
        raise InputError("This job has already ended.")
    job.refresh_from_db()


def retry(job: Job) -> None:
    """Queue a failed or cancelled job again, on the quota of whoever asks."""
    charge(job)
    ended = Job.objects.filter(pk=job.pk, state__in=[State.FAILED, State.CANCELLED])
    queued = ended.update(
        state=State.QUEUED,
        progress=0,
        error="",
        workers_lost=0,
        outages=0,
        tried_afresh=False,
        user=job.user_id,
        finished=None,
        touched=timezone.now(),
    )
    if not queued:
        raise InputError("Only a failed or cancelled job can be retried.")
    job.refresh_from_db()
    wake_worker([job])
