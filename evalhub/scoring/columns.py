"""Which metrics a benchmark shows, and keeping their scores up to date."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.models import Job
from evalhub.scoring.models import MetricColumn
from metrics.base import Metric
from metrics.errors import InputError
from metrics.registry import create_metric, metric_names


def store_column(benchmark: Benchmark, name: str, metric: Metric[Any]) -> MetricColumn:
    return MetricColumn.objects.create(
        benchmark=benchmark,
        name=name,
        metric=metric.name,
        options=metric.options.model_dump(mode="json"),
        signature=metric.signature,
        higher_is_better=metric.higher_is_better,
    )


@transaction.atomic
def add_column(benchmark: Benchmark, metric_name: str, options: Mapping[str, Any], name: str = "") -> Job | None:
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    metric = create_metric(metric_name, options, benchmark.facts())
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
    """Its scores are kept, so adding it again costs nothing."""
    benchmark.columns.filter(pk=column_id).delete()


@transaction.atomic
def queue_scoring(benchmark: Benchmark) -> Job | None:
    """Point each column at today's signature, and create the job that computes whatever scores are then missing."""
    facts = benchmark.facts()
    for column in benchmark.columns.exclude(metric=""):
        # The job reports a metric that is no longer installed.
        with suppress(InputError):
            signature = create_metric(column.metric, column.options, facts).signature
            benchmark.columns.filter(pk=column.pk).exclude(signature=signature).update(signature=signature)
    if not benchmark.systems.exists():
        return None
    return Job.objects.create(benchmark=benchmark, kind="score", title="Scoring")
