"""Which metrics a benchmark shows."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import check_chosen, with_own_folders
from evalhub.common.wording import listed
from evalhub.jobs.models import Job
from evalhub.scoring.models import MetricColumn
from evalhub.scoring.queueing import queue_scoring
from metrics.base import Metric
from metrics.errors import InputError
from metrics.model_policy import load_policy
from metrics.registry import create_metric, metric_names


def stored_options(metric: Metric[Any]) -> dict[str, Any]:
    """With models' folders as absolute paths: a worker does not run in the folder where a command named a model."""
    folders = [name for name in metric.named_models() if name not in load_policy().folders and Path(name).is_dir()]
    options: dict[str, Any] = metric.options.model_dump(mode="json")
    for option, value in options.items():
        if option.endswith("model") and value in folders:
            options[option] = str(Path(value).resolve())
    return options


def store_column(benchmark: Benchmark, name: str, metric: Metric[Any]) -> MetricColumn:
    """It checks nothing, and queues no job. For a user's request, there is `add_column`."""
    return MetricColumn.objects.create(
        benchmark=benchmark,
        name=name,
        metric=metric.name,
        options=stored_options(metric),
        signature=metric.signature,
        higher_is_better=metric.higher_is_better,
    )


@transaction.atomic
def add_column(
    benchmark: Benchmark, metric_name: str, options: Mapping[str, Any], name: str = "", *, by_operator: bool = False
) -> list[Job]:
    """Returns the jobs that score it. Only the operator may name a model that the server does not offer."""
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    metric = create_metric(metric_name, with_own_folders(benchmark, options), benchmark.facts())
    if not by_operator:
        check_chosen(benchmark, metric.named_models())
    name = name.strip() or metric.name
    check_new_signature(benchmark, metric)
    check_column_name(benchmark, name, metric.name)
    return queue_scoring(benchmark, [store_column(benchmark, name, metric)])


def check_new_signature(benchmark: Benchmark, metric: Metric[Any], edited: MetricColumn | None = None) -> None:
    """A model column's signature is complete only once it has been scored, so its options are compared too."""
    options = stored_options(metric)
    for other in benchmark.columns.filter(metric=metric.name):
        if other != edited and (other.signature == metric.signature or other.options == options):
            raise InputError(f"The column {other.name!r} already shows {metric.title} with these options.")


def check_column_name(benchmark: Benchmark, name: str, metric_name: str) -> None:
    """Refuse a name that is taken, or under which the scores would pass for another metric's."""
    if not re.fullmatch(r"[\w.+ -]{1,60}", name):
        raise InputError("A column's name may have up to 60 letters, digits, spaces and . + - _")
    other_metrics = {other.lower() for other in metric_names()} - {metric_name.lower()}
    if name.lower() in other_metrics:
        raise InputError(f"{name!r} is another metric's name.")
    if benchmark.columns.filter(name=name).exists():
        raise InputError(f"There is already a column {name!r}. Give this one another name.")


def find_column(benchmark: Benchmark, name: str) -> MetricColumn:
    """The column of that name, or a refusal that lists those that there are."""
    if column := benchmark.columns.filter(name=name).first():
        return column
    names = listed([column.name for column in benchmark.columns.all()]) or "none"
    raise InputError(f"There is no metric column {name!r}. The columns are: {names}.")
