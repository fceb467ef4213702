"""What the reports' commands share: opening a benchmark, and showing a report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common.console import print_json, table, warn

if TYPE_CHECKING:
    from evalhub.reports.board import Board
    from evalhub.reports.report import Report

Out = Annotated[
    Path | None, Option(help="Write a file: .csv, .xlsx, .jsonl, .json, .md, .tex; for a plot, .svg, .png, .pdf.")
]
# In characters: a cell with more than the first is cut to the second.
_LONGEST_CELL = 120
_SHORTENED_CELL = 60


def open_board(name: str, kind: str = "text") -> "Board":
    """Start Django, and warn of whatever makes the benchmark's scores doubtful."""
    benchmark = open_benchmark(name, kind)
    from evalhub.benchmarks.access import Access
    from evalhub.benchmarks.kinds import kind_of
    from evalhub.reports.board import Board

    for job in kind_of(benchmark).unfinished_jobs(benchmark):
        warn([f"A scoring job is {job.state}, so scores may be missing. `evalhub rescore {name}` adds them."])
    warn(kind_of(benchmark).suspicions(benchmark).warnings)
    return Board(Access(benchmark))


def show(report: "Report", *, as_json: bool, out: Path | None) -> None:
    """Write its file, print its JSON, or both. With neither, print it for reading."""
    from evalhub.common.tables import save

    if out:
        format_name = out.suffix.lower().removeprefix(".")
        save(out, report.open(format_name))
    if as_json:
        print_json(report.document())
    elif out:
        print(f"Wrote {out}.")
    else:
        print(_as_text(report))


def _as_text(report: "Report") -> str:
    tables = []
    for found in report.tables():
        if found.rows:
            rows = [[_one_line(cell) for cell in row] for row in found.rows]
            title = f"{found.title}\n".lstrip()
            tables.append(title + table(found.header, rows, labels=found.labels))
    signatures = [f"{name}: {signature}" for name, signature in report.signatures().items()]
    blocks = ["\n".join(report.findings()), *tables, "\n".join(report.footnotes()), "\n".join(signatures)]
    return "\n\n".join(block for block in blocks if block)


def _one_line(cell: str) -> str:
    """An output may hold line breaks, and a terminal's control codes."""
    if len(cell) > _LONGEST_CELL:
        cell = cell[:_SHORTENED_CELL] + "…"
    return "".join(character if character.isprintable() else " " for character in cell)
