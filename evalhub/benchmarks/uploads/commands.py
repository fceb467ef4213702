"""What the `evalhub add` commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from evalhub.common.console import say, table, warn

if TYPE_CHECKING:
    from evalhub.benchmarks.access import KindName
    from evalhub.benchmarks.models import Benchmark
    from evalhub.benchmarks.plans import Plan


def open_benchmark(name: str, kind: "KindName" = "text") -> "Benchmark":
    """Start Django and find the benchmark. Call it before importing anything that needs the models."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.benchmarks.access import operator_access

    return operator_access(name, kind).benchmark


def run_upload(benchmark: "Benchmark | None", planner: Callable[[], "Plan"], dry_run: bool) -> None:
    """Store an upload, print what it did, and score it in this process. A new benchmark's has None."""
    from evalhub.benchmarks.storing import carry_out
    from evalhub.jobs.waiting import score_here

    outcome = carry_out(benchmark, planner, dry_run=dry_run)
    plan = outcome.plan
    say(*plan.notes)
    warn(plan.warnings)
    if dry_run and plan.rows:
        print(table(plan.header, plan.rows, labels=len(plan.header)))
    if outcome.stored:
        print(f"Stored. {plan.summary}", flush=True)
    elif dry_run:
        print(f"Dry run. {plan.summary}", flush=True)
    else:
        print(plan.summary, flush=True)
    # The plan holds every text of the upload.
    plan.store = None
    score_here(outcome.jobs)


Files = Annotated[list[Path], Argument(metavar="FILE...", help="Read these files.")]
