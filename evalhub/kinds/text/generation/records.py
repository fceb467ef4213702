"""Finished runs as JSON Lines."""

import json
from pathlib import Path

from evalhub.benchmarks.models import Benchmark
from evalhub.generation.models import OUTPUT_FIELDS, Generated, Run
from evalhub.kinds.text.generation.work import store_system

_RUN_FIELDS = ("name", "generator", "version", "pins", "seed", "libraries")


def write_runs(benchmark: Benchmark, file: Path) -> None:
    records = [
        {name: getattr(run, name) for name in _RUN_FIELDS}
        | {"settings": run.shown_settings, "outputs": list(run.outputs.values(*OUTPUT_FIELDS))}
        for run in benchmark.runs.filter(system__isnull=False).order_by("pk")
    ]
    file.write_text("".join(json.dumps(record) + "\n" for record in records))


def read_runs(benchmark: Benchmark, file: Path) -> None:
    for record in map(json.loads, file.read_bytes().splitlines()):
        outputs = record.pop("outputs")
        run = Run.objects.create(benchmark=benchmark, item_count=outputs[-1]["position"] + 1, **record)
        Generated.objects.bulk_create(Generated(run=run, **output) for output in outputs)
        store_system(run)
