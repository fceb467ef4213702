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
    from evalhub.common.home import start_django

    start_django()
    from evalhub.benchmarks.access import operator_access

    return operator_access(name, kind).benchmark


def run_upload(benchmark: "Benchmark | None", planner: Callable[[], "Plan"], dry_run: bool) -> None:
    from evalhub.benchmarks.storing import carry_out
    from evalhub.jobs.waiting import score_here

    outcome = carry_out(benchmark, planner, dry_run=dry_run)
    plan = outcome.plan
    say(*plan.notes)
    warn(plan.warnings)
    if dry_run and plan.rows:
        print(table(plan.header, plan.rows, labels=len(plan.header)))
    print(("Stored. " if outcome.stored else "Dry run. " if dry_run else "") + plan.summary, flush=True)
    # The plan holds every text of the upload.
    plan.store = None
    score_here(outcome.jobs)


Files = Annotated[list[Path], Argument(metavar="FILE...")]
