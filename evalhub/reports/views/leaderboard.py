"""A benchmark's own page: its leaderboard, with the jobs that are changing it."""

from collections.abc import Iterable
from typing import NamedTuple

from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.utils.safestring import SafeString, mark_safe

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.misalignment import Suspicions
from evalhub.benchmarks.models import System
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.cells import Cell, Standing
from evalhub.reports.snapshots import visible_snapshots
from evalhub.reports.systems.leaderboard import Leaderboard
from evalhub.reports.systems.section import Section
from evalhub.reports.systems.standings import row_order
from evalhub.reports.views.rendering import given_values, report_response

_KEPT_WHEN_FROZEN = ("where", "by", "documents", "test")
_LISTED_SNAPSHOTS = 10


class _PageRow(NamedTuple):
    """One system in a table of the page."""

    system: System
    submitter: str | None
    misaligned: bool
    # Its cell in the column that orders the table.
    own: Cell | None
    # The markup of all its scores.
    cells: SafeString


class _PageTable(NamedTuple):
    """A section of the leaderboard, in the order that the reader chose."""

    title: str
    standings: list[Standing]
    # None where it is ordered by name.
    sorter: Standing | None
    rows: list[_PageRow]


@benchmark_page(kind="any")
def leaderboard(request: HttpRequest, access: Access) -> HttpResponseBase:
    """The page loads again by itself for as long as a job is scoring."""
    kind = kind_of(access.benchmark)
    # Read before the scores, so that a job which ends in between still makes the page load again.
    jobs = kind.unfinished_jobs(access.benchmark) if access.may_upload else []
    context = {
        "access": access,
        "kind": kind,
        "title": "Leaderboard",
        "jobs": jobs if access.sees_jobs else [],
        "live": any(job.is_active for job in jobs),
    }
    board = Board(access)

    def build(query: QueryDict) -> Leaderboard:
        report = build_report("leaderboard", board, query)
        assert isinstance(report, Leaderboard)
        return report

    file_stem = f"{access.benchmark.name}-leaderboard"
    return report_response(request, build, file_stem, context, lambda report: _page_context(report, request.GET))


def _page_context(report: Leaderboard, query: QueryDict) -> dict[str, object]:
    board = report.board
    access = board.access
    suspicions = board.kind.suspicions(access.benchmark) if access.sees_suspicions else Suspicions()
    return {
        "boards": [_page_table(report, section, suspicions, query) for section in report.sections],
        "reverse": "reverse" in query,
        "kept": given_values(query, _KEPT_WHEN_FROZEN),
        "warnings": suspicions.warnings,
        "system_notes": _system_notes(access, board.systems),
        "data_notes": board.kind.leaderboard_notes(access.benchmark),
        "snapshots": visible_snapshots(access).defer("content")[:_LISTED_SNAPSHOTS],
    }


def _page_table(report: Leaderboard, section: Section, suspicions: Suspicions, query: QueryDict) -> _PageTable:
    sorter = None if query.get("sort") == "name" else section.sorter
    columns = [section.cell_markup(standing) for standing in section.standings]
    rows = []
    for row in row_order(report.board, sorter, reverse="reverse" in query):
        system = report.board.systems[row]
        rows.append(
            _PageRow(
                system=system,
                submitter=report.submitters.get(system.label),
                misaligned=system.label in suspicions.systems,
                own=sorter.cells[row] if sorter else None,
                cells=mark_safe("".join(column[row] for column in columns)),
            )
        )
    return _PageTable(section.title, section.standings, sorter, rows)


def _system_notes(access: Access, systems: Iterable[System]) -> list[tuple[str, list[str]]]:
    """The label and notes of each system that has any: its description, and what became of undecoded text."""
    listed = []
    for system in systems:
        if notes := [note for note in (access.description_of(system), system.text_note) if note]:
            listed.append((system.label, notes))
    return listed
