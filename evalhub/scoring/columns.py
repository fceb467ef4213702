"""Which metrics a benchmark shows, and keeping their scores up to date."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.control import retry
from evalhub.jobs.models import Job, State
from evalhub.jobs.queues import DEFAULT_QUEUE, MODEL_QUEUE
from evalhub.scoring.models import MetricColumn
from evalhub.scoring.own_models import check_chosen, with_own_folders
from metrics.base import Metric
from metrics.errors import InputError
from metrics.model_policy import load_policy
from metrics.registry import create_metric, metric_class, metric_names

_TITLES = {DEFAULT_QUEUE: "Scoring", MODEL_QUEUE: "Scoring with models"}


def _with_absolute_folders(metric: Metric[Any]) -> dict[str, Any]:
    """A worker does not run in the folder where a command named a model."""
    folders = [name for name in metric.named_models() if name not in load_policy().folders and Path(name).is_dir()]
    options: dict[str, Any] = metric.options.model_dump(mode="json")
    return options | {
        key: str(Path(name).resolve()) for key, name in options.items() if key.endswith("model") and name in folders
    }


def store_column(benchmark: Benchmark, name: str, metric: Metric[Any]) -> MetricColumn:
    return MetricColumn.objects.create(
        benchmark=benchmark,
        name=name,
        metric=metric.name,
        options=_with_absolute_folders(metric),
        signature=metric.signature,
        higher_is_better=metric.higher_is_better,
    )


@transaction.atomic
def add_column(
    benchmark: Benchmark, metric_name: str, options: Mapping[str, Any], name: str = "", *, by_operator: bool = False
) -> list[Job]:
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    metric = create_metric(metric_name, with_own_folders(benchmark, options), benchmark.facts())
    if not by_operator:
        check_chosen(benchmark, metric.named_models())
    name = name.strip() or metric.name
    if not re.fullmatch(r"[\w.+ -]{1,60}", name):
        raise InputError("A column's name may have up to 60 letters, digits, spaces and . + - _")
    if name != metric.name and name in metric_names():
        raise InputError(f"{name!r} is another metric's name.")
    if same := benchmark.columns.filter(signature=metric.signature).first():
        raise InputError(f"The column {same.name!r} already shows {metric.title} with these options.")
    if benchmark.columns.filter(name=name).exists():
        raise InputError(f"There is already a column {name!r}. Give this one another name.")
    store_column(benchmark, name, metric)
    return queue_scoring(benchmark)


def remove_column(benchmark: Benchmark, column_id: int) -> None:
    """Its scores are kept, so adding it again costs nothing. A failure that may have been its own is tried again."""
    benchmark.columns.filter(pk=column_id).delete()
    for job in unfinished_jobs(benchmark):
        if job.state == State.FAILED:
            retry(job)


def queue_of(metric_name: str) -> str:
    try:
        return MODEL_QUEUE if metric_class(metric_name).uses_models else DEFAULT_QUEUE
    except InputError:
        return DEFAULT_QUEUE


@transaction.atomic
def queue_scoring(benchmark: Benchmark) -> list[Job]:
    """Point each column at today's signature, and create the jobs that compute whatever scores are then missing."""
    facts, queues = benchmark.facts(), {DEFAULT_QUEUE}
    for column in benchmark.columns.exclude(metric=""):
        queues.add(queue_of(column.metric))
        # The job reports a metric that is no longer installed.
        with suppress(InputError):
            signature = create_metric(column.metric, column.options, facts, column.pins).signature
            benchmark.columns.filter(pk=column.pk).exclude(signature=signature).update(signature=signature)
    if not benchmark.systems.exists():
        return []
    return [
        Job.objects.create(benchmark=benchmark, kind="score", queue=queue, title=title)
        for queue, title in _TITLES.items()
        if queue in queues
    ]


def unfinished_jobs(benchmark: Benchmark) -> list[Job]:
    """For each queue, the jobs under way; or the last one, if it left scores missing."""
    jobs = []
    for queue in _TITLES:
        latest = list(benchmark.jobs.filter(kind="score", queue=queue)[:5])
        jobs += [job for job in latest if job.is_active] or [job for job in latest[:1] if job.can_retry]
    return jobs
