from collections.abc import Callable
from functools import partial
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
    steps: list[Callable[[], object]] = []
    # Column by column, so that each is loaded and analysed once.
    for column in board.columns if board.systems else ():
        steps += [partial(standings, board, [column]), partial(tests_of, board, column)]
    steps.append(partial(board.kind.suspicions, benchmark))
    if REPORTS["correlations"].serves(benchmark.kind):
        steps.append(lambda: build_report("correlations", board, {}).context())
    if benchmark.private_items:
        steps.append(lambda: standings(Board(board.access, final_split(board.access) or "public")))
    for step in steps:
        if not shutting_down.is_set():
            step()
