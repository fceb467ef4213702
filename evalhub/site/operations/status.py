"""Workers, queues and jobs, for people and for monitors."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from evalhub.jobs.models import Job, State, live_workers
from evalhub.jobs.queues import JOBS_AT_ONCE


@dataclass
class Queue:
    """One row of the Server page's table."""

    name: str
    workers: int
    # By state.
    jobs: dict[str, int]
    # Since the oldest waiting job was made.
    waited_seconds: float


def queues() -> Iterator[Queue]:
    """How each queue stands now."""
    for name in JOBS_AT_ONCE:
        jobs = Job.objects.filter(queue=name)
        counts = dict.fromkeys(State.values, 0)
        counts.update(jobs.values_list("state").annotate(Count("pk")).order_by())
        oldest = jobs.filter(state=State.QUEUED).aggregate(first=Min("created"))["first"]
        waited = (timezone.now() - oldest).total_seconds() if oldest else 0
        yield Queue(name, live_workers().filter(queue=name).count(), counts, waited)


def prometheus_text() -> bytes:
    """From the database, so every web process gives the same."""
    registry = CollectorRegistry()
    workers = Gauge("evalhub_workers", "Workers with a recent sign of life.", ["queue"], registry=registry)
    jobs = Gauge("evalhub_jobs", "Stored jobs.", ["queue", "state"], registry=registry)
    waited = Gauge(
        "evalhub_oldest_queued_job_seconds", "The age of the oldest waiting job.", ["queue"], registry=registry
    )
    for queue in queues():
        workers.labels(queue.name).set(queue.workers)
        waited.labels(queue.name).set(queue.waited_seconds)
        for state, count in queue.jobs.items():
            jobs.labels(queue.name, state).set(count)
    return generate_latest(registry)
