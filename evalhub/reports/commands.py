from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console
from evalhub.common.console import commands, print_json, table, warn
from evalhub.reports.options import REPORTS
from evalhub.reports.options.base import Entry

if TYPE_CHECKING:
    from evalhub.benchmarks.access import KindName
    from evalhub.reports.board import Board
    from evalhub.reports.report import Report

Out = Annotated[
    Path | None, Option(help="Write a file: .csv, .xlsx, .jsonl, .json, .md, .tex; for a plot, .svg, .png, .pdf.")
]
SuiteName = Annotated[str, Argument(metavar="NAME", help="The suite.")]
_WIDEST_CELL = 60


def _open_board(name: str, kind: "KindName" = "text") -> "Board":
    benchmark = open_benchmark(name, kind)
    from evalhub.benchmarks.access import Access
    from evalhub.benchmarks.kinds import kind_of
    from evalhub.reports.board import Board

    for job in kind_of(benchmark).unfinished_jobs(benchmark):
        warn([f"A scoring job is {job.state}, so scores may be missing. `evalhub rescore {name}` adds them."])
    warn(kind_of(benchmark).suspicions(benchmark).warnings)
    return Board(Access(benchmark))


def _show(report: "Report", as_json: bool, out: Path | None) -> None:
    from evalhub.common.tables import save

    if out:
        save(out, report.open(out.suffix.lower().removeprefix(".")))
    if as_json:
        print_json(report.document())
    elif out:
        print(f"Wrote {out}.")
    else:
        tables = [
            f"{found.title}\n".lstrip()
            + table(found.header, [list(map(_one_line, row)) for row in found.rows], labels=found.labels)
            for found in report.tables()
            if found.rows
        ]
        parts = [
            "\n".join(report.findings()),
            *tables,
            "\n".join(report.footnotes()),
            "\n".join(f"{name}: {signature}" for name, signature in report.signatures().items()),
        ]
        print(*filter(None, parts), sep="\n\n")


def _one_line(cell: str) -> str:
    """An output may hold line breaks, and a terminal's control codes."""
    text = "".join(character if character.isprintable() else " " for character in cell[: 4 * _WIDEST_CELL])
    return text if len(text) <= 2 * _WIDEST_CELL else text[:_WIDEST_CELL] + "…"


def _add_command(report_name: str, entry: Entry) -> None:
    def run(name: str, as_json: bool, out: Path | None, **values: Any) -> None:
        board = _open_board(name, entry.kind)
        from evalhub.reports.board_report import build_report

        _show(build_report(report_name, board, values), as_json, out)

    # An option that is not given stays unset, so that the report's own default applies.
    fields: dict[str, Any] = entry.options.model_fields
    own = {
        name: (
            Annotated[
                field.annotation | None, Option(help=field.description, show_default=str(field.default or "") or False)
            ],
            None,
        )
        for name, field in fields.items()
    }
    parameters = {
        "name": (console.Name, Parameter.empty),
        **own,
        "as_json": (console.AsJson, False),
        "out": (Out, None),
    }
    run.__annotations__ = {name: annotation for name, (annotation, _) in parameters.items()}
    run.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
            for name, (kind, default) in parameters.items()
        ]
    )
    commands.command(entry.command, help=entry.summary)(run)


for _name, _entry in REPORTS.items():
    _add_command(_name, _entry)


@console.add_commands.command("combination")
def add_combination(
    name: console.Name,
    criterion: Annotated[str, Option(help="Default: the first.")] = "",
    metrics: Annotated[str, Option(help="Comma-separated. Default: all that score single outputs.")] = "",
) -> None:
    """Add the column that `evalhub combine` fits, or fit it again."""
    board = _open_board(name)
    from evalhub.reports.options.trust import Combination
    from evalhub.reports.trust.combination import CombinationReport

    stored = CombinationReport(board, Combination(criterion=criterion, metrics=metrics)).store()
    print(f"Added the column {stored.column_name}. {stored.description}")


@console.add_commands.command("snapshot")
def add_snapshot(
    name: console.Name, split: Annotated[str, Option(help="In a shared task: public, private or all.")] = ""
) -> None:
    """Freeze the leaderboard under an address that can be cited."""
    board = _open_board(name, "any")
    from evalhub.reports.board_report import build_report
    from evalhub.reports.snapshots import freeze

    print(console.site() + freeze(build_report("leaderboard", board, {"split": split})).get_absolute_url())


@console.add_commands.command("suite")
def add_suite(name: SuiteName, benchmarks: Annotated[list[str], Argument(metavar="BENCHMARK...")]) -> None:
    """Group benchmarks as the tracks of a suite, or replace a suite's."""
    found = [open_benchmark(each, "any") for each in benchmarks]
    from evalhub.reports.suites import save_suite

    print(f"Stored. The suite is at {save_suite(name, found, None).get_absolute_url()}")


@commands.command()
def suite(
    name: SuiteName,
    column: Annotated[str, Option(help="Default: the first that all tracks have.")] = "",
    where: Annotated[list[str] | None, Option(help="FIELD=VALUE keeps only those items, in every track.")] = None,
    as_json: console.AsJson = False,
    out: Out = None,
) -> None:
    """Rank systems in each track of a suite, and overall."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.benchmarks.access import Access
    from evalhub.reports.suite_report import SuiteReport
    from evalhub.reports.suites import operator_suite

    found = operator_suite(name)
    _show(SuiteReport(found, list(map(Access, found.benchmarks.all())), column, where or []), as_json, out)
