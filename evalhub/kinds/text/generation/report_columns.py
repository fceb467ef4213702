"""What the runs recorded, as columns beside the metrics."""

from typing import NamedTuple

import numpy as np
from django.db.models import Min, OuterRef, Subquery

from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.generation.models import Generated, Run
from metrics.arrays import Floats


class _Measure(NamedTuple):
    """A field of `Generated` that becomes a column."""

    field: str
    title: str
    description: str
    higher_is_better: bool | None
    # From the stored value to the shown one.
    scale: int
    highest: float
    decimals: int


_SECONDS = _Measure(
    field="seconds",
    title="Seconds",
    description="The time that the generator took for an item, on whichever machine ran it, with its models loaded.",
    higher_is_better=False,
    scale=1,
    highest=np.inf,
    decimals=2,
)
_MET = _Measure(
    field="met",
    title="Constraints met",
    description="The percentage of outputs that meet their own run's constraints, by the models that guided it.",
    # Systems differ in their constraints, so meeting them ranks nobody.
    higher_is_better=None,
    scale=100,
    highest=100,
    decimals=1,
)


def run_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    """There are none unless a generator wrote one of the systems."""
    first_runs = Run.objects.filter(system__in=systems).values_list("system").annotate(Min("pk")).order_by("system")
    run_of = dict(first_runs)
    if not run_of:
        return []
    # Either all of a run's outputs say whether they met its constraints, or none does.
    first_met = Subquery(Generated.objects.filter(run=OuterRef("pk")).values("met")[:1])
    constrained = Run.objects.filter(pk__in=run_of.values()).alias(met=first_met).filter(met__isnull=False)
    measures = [_MET, _SECONDS] if constrained.exists() else [_SECONDS]
    return [_column(measure, benchmark, systems, run_of) for measure in measures]


def _column(measure: _Measure, benchmark: Benchmark, systems: list[System], run_of: dict[int, int]) -> Column:
    """`run_of` has the key of each generated system's run, by the system's key."""

    def values(rows: Rows, positions: range) -> Floats:
        chosen = systems if rows is None else [systems[row] for row in rows]
        row_of_run = {run_of[system.pk]: row for row, system in enumerate(chosen) if system.pk in run_of}
        table = np.full((len(chosen), len(positions)), np.nan)
        stored = Generated.objects.filter(run__in=row_of_run, position__range=(positions[0], positions[-1]))
        for run, position, value in stored.values_list("run", "position", measure.field).order_by():
            if value is not None:
                table[row_of_run[run], position - positions[0]] = measure.scale * value
        return table

    return Column(
        name=f"run:{measure.field}",
        title=measure.title,
        kind="run",
        signature=f"run|{measure.field}",
        description=measure.description,
        higher_is_better=measure.higher_is_better,
        from_references=False,
        decimals=measure.decimals,
        revision=str(run_of),
        load=lambda rows: ColumnData.of_means(values(rows, range(benchmark.item_count))),
        at=lambda position: values(None, range(position, position + 1))[:, 0],
        ends=(0, measure.highest),
        family=f"run|{measure.field}",
    )
