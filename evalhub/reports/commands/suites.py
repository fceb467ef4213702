"""The commands that make a suite and rank its systems."""

from typing import Annotated

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common.console import AsJson, add_commands, commands
from evalhub.reports.commands.terminal import Out, show

SuiteName = Annotated[str, Argument(metavar="NAME", help="The suite's name.")]
Tracks = Annotated[list[str], Argument(metavar="BENCHMARK...", help="The benchmarks that are its tracks.")]


@add_commands.command("suite")
def add_suite(name: SuiteName, benchmarks: Tracks) -> None:
    """Group benchmarks as the tracks of a suite, or replace a suite's."""
    tracks = [open_benchmark(benchmark, "any") for benchmark in benchmarks]
    from evalhub.reports.suites import save_suite

    saved = save_suite(name, tracks, user=None)
    print(f"Stored. The suite is at {saved.get_absolute_url()}")


@commands.command()
def suite(
    name: SuiteName,
    column: Annotated[str, Option(help="The column to rank by. Default: the first that all tracks have.")] = "",
    where: Annotated[list[str] | None, Option(help="FIELD=VALUE keeps only those items, in every track.")] = None,
    as_json: AsJson = False,
    out: Out = None,
) -> None:
    """Rank systems in each track of a suite, and overall."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.benchmarks.access import Access
    from evalhub.reports.suite_report import SuiteReport
    from evalhub.reports.suites import operator_suite

    found = operator_suite(name)
    accesses = [Access(benchmark) for benchmark in found.benchmarks.all()]
    show(SuiteReport(found, accesses, column, where or []), as_json=as_json, out=out)
