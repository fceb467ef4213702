"""A worker computes the most read reports after each job."""

from typing import Any

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.attempts import shutting_down
from evalhub.reports.board import Board, final_split
from evalhub.reports.board_report import build_report
from evalhub.reports.options import REPORTS
from evalhub.reports.systems.standings import standings, tests_of


def refresh_reports(benchmark: Benchmark, **_: Any) -> None:
    """Compute the reports that a job has outdated, so that the next reader need not wait for them."""
    board = Board(Access(benchmark))
    columns = board.columns if board.systems else []
    # Column by column, so that each is loaded and analysed once.
    for column in columns:
        if shutting_down.is_set():
            return
        standings(board, [column])
        tests_of(board, column)
    for refresh in (_refresh_suspicions, _refresh_correlations, _refresh_viewers_leaderboard):
        if shutting_down.is_set():
            return
        refresh(board)


def _refresh_suspicions(board: Board) -> None:
    board.kind.suspicions(board.access.benchmark)


def _refresh_correlations(board: Board) -> None:
    if REPORTS["correlations"].serves(board.access.benchmark.kind):
        build_report("correlations", board, {}).context()


def _refresh_viewers_leaderboard(board: Board) -> None:
    """Where some items are private, viewers see the leaderboard of one split only."""
    if board.access.benchmark.private_items:
        split = final_split(board.access) or "public"
        standings(Board(board.access, split))
