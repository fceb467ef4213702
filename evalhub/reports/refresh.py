from typing import Any

from evalhub.accounts.access import Access
from evalhub.jobs.models import Job
from evalhub.jobs.runner import shutting_down
from evalhub.reports.columns import Board
from evalhub.reports.correlation import correlations
from evalhub.reports.leaderboard import standings


def refresh_reports(job: Job, **_: Any) -> None:
    """Compute the reports that a job has outdated, so that the next reader need not wait for them."""
    board = Board(Access(job.benchmark))
    standings(board)
    for criterion in board.human_columns:
        if not shutting_down.is_set():
            correlations(board, [criterion])
