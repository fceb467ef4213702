"""What the runs recorded, as columns beside the metrics."""

import numpy as np
from django.db.models import Min, OuterRef, Subquery

from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.generation.models import Generated, Run
from metrics.arrays import Floats

_SECONDS = "The time that the generator took for an item, on whichever machine ran it, with its models loaded."
_MET = "The percentage of outputs that meet their own run's constraints, by the models that guided it."


def run_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    firsts = Run.objects.filter(system__in=systems).values_list("system").annotate(Min("pk")).order_by("system")
    if not (run_of := dict(firsts)):
        return []

    def column(field: str, title: str, description: str, scale: int, higher_is_better: bool | None) -> Column:
        def values(rows: Rows, positions: range) -> Floats:
            chosen = systems if rows is None else [systems[row] for row in rows]
            places = {run_of[system.pk]: row for row, system in enumerate(chosen) if system.pk in run_of}
            table = np.full((len(chosen), len(positions)), np.nan)
            stored = Generated.objects.filter(run__in=places, position__range=(positions[0], positions[-1]))
            for run, position, value in stored.values_list("run", "position", field).order_by():
                table[places[run], position - positions[0]] = np.nan if value is None else scale * value
            return table

        return Column(
            name=f"run:{field}",
            title=title,
            kind="run",
            signature=f"run|{field}",
            description=description,
            higher_is_better=higher_is_better,
            from_references=False,
            decimals=2 if scale == 1 else 1,
            revision=str(run_of),
            load=lambda rows: ColumnData.of_means(values(rows, range(benchmark.item_count))),
            at=lambda position: values(None, range(position, position + 1))[:, 0],
            ends=(0, np.inf if scale == 1 else scale),
            family=f"run|{field}",
        )

    first_met = Subquery(Generated.objects.filter(run=OuterRef("pk")).values("met")[:1])
    constrained = Run.objects.filter(pk__in=run_of.values()).alias(met=first_met).filter(met__isnull=False).exists()
    # Systems differ in their constraints, so meeting them ranks nobody.
    met = [column("met", "Constraints met", _MET, 100, None)] if constrained else []
    return [*met, column("seconds", "Seconds", _SECONDS, 1, False)]
