"""Finished runs as JSON Lines."""

import json
from pathlib import Path

from evalhub.benchmarks.models import Benchmark
from evalhub.generation.models import OUTPUT_FIELDS, Generated, Run
from evalhub.kinds.text.generation.work import store_system

_RUN_FIELDS = ("name", "generator", "version", "pins", "seed", "libraries")


def write_runs(benchmark: Benchmark, file: Path) -> None:
    """A line for each run that has become a system, with its outputs."""
    lines = []
    for run in benchmark.runs.filter(system__isnull=False).order_by("pk"):
        record = {name: getattr(run, name) for name in _RUN_FIELDS}
        record["settings"] = run.shown_settings
        record["outputs"] = list(run.outputs.values(*OUTPUT_FIELDS))
        lines.append(json.dumps(record) + "\n")
    file.write_text("".join(lines))


def read_runs(benchmark: Benchmark, file: Path) -> None:
    """Store what `write_runs` wrote, as runs and their systems. No generator is run."""
    for line in file.read_bytes().splitlines():
        record = json.loads(line)
        outputs = record.pop("outputs")
        run = Run.objects.create(benchmark=benchmark, item_count=outputs[-1]["position"] + 1, **record)
        Generated.objects.bulk_create(Generated(run=run, **output) for output in outputs)
        store_system(run)
