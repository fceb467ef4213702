from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evalhub.accounts.access import Access, benchmark_page
from evalhub.figures import shown
from evalhub.reports.columns import Board
from evalhub.reports.leaderboard import Standing, leading, row_order, standings
from evalhub.scoring.columns import unfinished_jobs
from evalhub.wording import flag_counts

# With fewer, a percentile interval is clearly too narrow.
_ENOUGH_ITEMS = 30


@benchmark_page()
def leaderboard(request: HttpRequest, access: Access) -> HttpResponse:
    # Read before the scores, so that a job which ends in between still makes the page load again.
    jobs = unfinished_jobs(access.benchmark) if access.is_member else []
    board = Board(access)
    table = standings(board)
    by_name = "by-name" in request.GET
    chosen = {standing.column.name: standing for standing in table}.get(request.GET.get("sort", ""))
    sorter = None if by_name else chosen or leading(table)
    reverse = "reverse" in request.GET
    cells = [_display(standing, access.benchmark.item_count) for standing in table]
    context = {
        "access": access,
        "standings": table,
        "sorter": sorter,
        "reverse": reverse,
        "rows": [
            {"system": board.systems[row], "rank": sorter and sorter.cells[row].rank, "cells": [c[row] for c in cells]}
            for row in row_order(board, sorter, reverse=reverse)
        ],
        "jobs": jobs,
        "live": any(job.is_active for job in jobs),
        "adjusted": any(standing.adjusted for standing in table),
        "described": [system for system in board.systems if system.description],
        "gaps": access.benchmark.current_references().gaps,
        "few_items": any(cell.n and cell.n < _ENOUGH_ITEMS for standing in table for cell in standing.cells),
    }
    return render(request, "reports/leaderboard.html", context)


def _display(standing: Standing, item_count: int) -> list[dict[str, Any]]:
    decimals = standing.column.decimals
    ends = [end for cell in standing.cells for end in (cell.low, cell.high) if end is not None]
    lowest = min(ends, default=0)
    span = max(ends, default=0) - lowest or 1
    displayed = []
    for cell in standing.cells:
        fields: dict[str, Any] = {"value": shown(cell.value, decimals), "best": cell.rank == 1, "extra": ""}
        if cell.low is not None and cell.high is not None:
            fields["interval"] = f"{shown(cell.low, decimals)} to {shown(cell.high, decimals)}"
            fields["bar"] = [f"{2 + 96 * (end - lowest) / span:.1f}" for end in (cell.low, cell.high)]
        if cell.n and cell.n < item_count:
            fields["extra"] += f"n = {cell.n:,} "
        if cell.spread is not None:
            fields["extra"] += f"sd {shown(cell.spread, decimals)}"
        displayed.append(fields | {"flags": flag_counts(cell.flags, cell.n or 0)})
    return displayed
