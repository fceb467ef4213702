"""Deleting for good. The first call says what would go; a second, with that text's digest, deletes just that."""

import hashlib
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction

from evalhub import extensions
from evalhub.benchmarks.models import Benchmark, Output, System
from evalhub.wording import counted
from metrics.errors import InputError


@dataclass
class Losses:
    name: str
    lines: list[str]

    @property
    def confirmation(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:12]


def losses_of(benchmark: Benchmark, system: System | None = None) -> Losses:
    if system and benchmark.is_graph and system.is_reference:
        raise InputError("The training graph goes only with its benchmark.")
    if system:
        own = [f"{'Its graphs' if benchmark.is_graph else counted(system.outputs.count(), 'output')}, with the scores."]
    else:
        data = "The graph with its test edges" if benchmark.is_graph else counted(benchmark.item_count, "item")
        counts: dict[str, Any] = {
            "system": benchmark.systems,
            "frozen leaderboard": benchmark.snapshots,
            "trained model": benchmark.trainings,
        }
        own = [f"{data}.", *(f"{counted(count, noun)}." for noun, rows in counts.items() if (count := rows.count()))]
    return Losses(
        str(system or benchmark), own + [line for source in extensions.losses for line in source(benchmark, system)]
    )


@transaction.atomic
def delete(benchmark: Benchmark, system: System | None, confirmation: str) -> None:
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    if losses_of(benchmark, system).confirmation != confirmation:
        raise InputError("What would be deleted has changed since you were asked. Nothing was deleted; look again.")
    for step in extensions.before_deletion:
        step(benchmark, system)
    # Django would load every output to look for its ratings.
    with connection.cursor() as cursor:
        keys = [system.pk] if system else benchmark.systems.values_list("pk", flat=True)
        cursor.executemany(f"DELETE FROM {Output._meta.db_table} WHERE system_id = %s", [[key] for key in keys])
    if system:
        benchmark.jobs.filter(run__system=system).delete()
        system.delete()
    else:
        benchmark.delete()
