"""The jobs that keep the columns' scores up to date.

Quick columns share a job, which loads the texts once. Each model column has its own, so that it can fail, be cancelled
or be removed without the others.
"""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.scoring_jobs import SCORING_JOB, reuse_or_create, unstarted_jobs
from evalhub.jobs.models import ACTIVE, Job, State
from evalhub.jobs.queues import DEFAULT_QUEUE, MODEL_QUEUE
from evalhub.scoring.models import MetricColumn
from metrics.base import Metric
from metrics.errors import InputError
from metrics.registry import create_metric, metric_class


def queue_of(metric_name: str) -> str:
    """The queue that scores a metric. One that is gone goes to the default queue, where its job says so."""
    try:
        return MODEL_QUEUE if metric_class(metric_name).uses_models else DEFAULT_QUEUE
    except InputError:
        return DEFAULT_QUEUE


def todays_metric(benchmark: Benchmark, column: MetricColumn) -> Metric[Any] | None:
    """None if it cannot be made, as when its plug-in is gone. Its job then says why."""
    try:
        return create_metric(column.metric, column.options, benchmark.facts(), column.pins)
    except InputError:
        return None


def unscored_systems(benchmark: Benchmark, metric: Metric[Any]) -> QuerySet[System]:
    """The standing systems that the metric applies to, and that have no score under its signature."""
    systems = benchmark.systems.filter(withdrawn=False).exclude(scores__signature=metric.signature)
    # A reference set would be compared with itself.
    return systems.filter(is_reference=False) if metric.needs == "references" else systems


def lacks_scores(benchmark: Benchmark, column: MetricColumn) -> bool:
    """Whether a job would have anything to compute for the column."""
    metric = todays_metric(benchmark, column)
    return metric is None or metric.signature != column.signature or unscored_systems(benchmark, metric).exists()


@transaction.atomic
def queue_scoring(
    benchmark: Benchmark, columns: Sequence[MetricColumn] | None = None, *, recheck_models: bool = False
) -> list[Job]:
    """Point the columns, by default all, at today's signatures, and see to the scores that are then missing.

    With nothing to score there is still a job, since the reports are refreshed after each. Only a model's files tell
    whether an upgrade has changed its scores, so `recheck_models` gives complete model columns a job too.
    """
    if columns is None:
        columns = list(benchmark.columns.exclude(metric=""))
    for column in columns:
        metric = todays_metric(benchmark, column)
        if metric and metric.signature != column.signature:
            benchmark.columns.filter(pk=column.pk, signature=column.signature).update(signature=metric.signature)
            column.signature = metric.signature
    if not benchmark.systems.exists():
        return []

    quick = [column for column in columns if queue_of(column.metric) == DEFAULT_QUEUE]
    slow = [column for column in columns if column not in quick]
    if not recheck_models:
        slow = [column for column in slow if lacks_scores(benchmark, column)]
    jobs = []
    if quick or not slow:
        title = "Scoring" if quick else "Updating the reports"
        jobs.append(_job_for(benchmark, quick, DEFAULT_QUEUE, title))
    for column in slow:
        jobs.append(_job_for(benchmark, [column], MODEL_QUEUE, f"Scoring {column.name}"))
    return jobs


def _job_for(benchmark: Benchmark, columns: Sequence[MetricColumn], queue: str, title: str) -> Job:
    unstarted = unstarted_jobs(benchmark, queue, title)
    if queue == MODEL_QUEUE:
        unstarted = unstarted.filter(columns__in=columns)
    job = reuse_or_create(unstarted, benchmark, queue, title)
    job.columns.add(*columns)
    return job


def stop_scoring(column: MetricColumn) -> None:
    """Cancel the jobs that score nothing else. A shared job drops the column by itself."""
    for job in column.jobs.filter(state__in=ACTIVE):
        if job.columns.count() == 1:
            column.jobs.filter(pk=job.pk, state__in=ACTIVE).update(
                state=State.CANCELLED, step="", finished=timezone.now()
            )


def unfinished_jobs(benchmark: Benchmark) -> list[Job]:
    """Those that are scoring or will be, and those that stopped and are the reason why scores are missing."""
    scoring = benchmark.jobs.filter(kind=SCORING_JOB)
    jobs = set(scoring.filter(state__in=ACTIVE, columns__isnull=False))
    stopped = benchmark.columns.filter(jobs__state__in=[State.FAILED, State.CANCELLED])
    for column in stopped.distinct():
        last = column.jobs.filter(queue=queue_of(column.metric)).first()
        if last and last.can_retry and lacks_scores(benchmark, column):
            jobs.add(last)
    return sorted(jobs, key=lambda job: job.pk)
