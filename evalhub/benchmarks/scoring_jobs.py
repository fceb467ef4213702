"""The job that follows each change of a benchmark. It computes what is missing, and the reports are refreshed after."""

from django.db.models import QuerySet

from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.models import Job, State

SCORING_JOB = "score"


def unstarted_jobs(benchmark: Benchmark, queue: str, title: str) -> QuerySet[Job]:
    """A job that no worker has begun will see new data too."""
    return benchmark.jobs.filter(kind=SCORING_JOB, queue=queue, title=title, state=State.QUEUED, attempt=0)


def reuse_or_create(unstarted: QuerySet[Job], benchmark: Benchmark, queue: str, title: str) -> Job:
    """Call this in the transaction that stores the new data."""
    # The lock keeps a worker from claiming it before this transaction's data can be seen.
    job = unstarted.select_for_update(of=["self"]).first()
    return job or Job.objects.create(benchmark=benchmark, kind=SCORING_JOB, queue=queue, title=title)
