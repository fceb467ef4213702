from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evalhub.accounts.access import Access, benchmark_page
from evalhub.reports.columns import Board, Column
from evalhub.reports.correlation import LEVELS, correlations, visible_levels
from evalhub.reports.scatter import scatter


@benchmark_page()
def correlation(request: HttpRequest, access: Access) -> HttpResponse:
    board = Board(access)
    context: dict[str, Any] = {"access": access, "board": board}
    if board.human_columns and board.metric_columns:
        human = _chosen(board.human_columns, request.GET.get("criterion"))
        levels = [
            level for level in LEVELS if any(level in visible_levels(board, m, human) for m in board.metric_columns)
        ]
        level = next((level for level in levels if level == request.GET.get("level")), "system")
        results: dict[str, list[dict[str, Any]]] = {}
        for row in correlations(board, [human]):
            if row["level"] == level:
                results.setdefault(row["metric"], []).append(row)
        metrics = [metric for metric in board.metric_columns if metric.name in results]
        metrics.sort(key=lambda metric: -_agreement(metric, human, results[metric.name][-1]["value"]))
        metric = _chosen(metrics, request.GET.get("metric"))
        context |= {
            "human": human,
            "level": level,
            "levels": levels,
            "explanation": LEVELS[level],
            "rows": [(column, results[column.name]) for column in metrics],
            "metric": metric,
            "plot": scatter(board, metric, human, level),
        }
    return render(request, "reports/correlation.html", context)


def _chosen(columns: Sequence[Column], name: str | None) -> Column:
    return next((column for column in columns if column.name == name), columns[0])


def _agreement(metric: Column, human: Column, coefficient: float | None) -> float:
    if coefficient is None:
        return -2
    if metric.higher_is_better is None:
        return abs(coefficient)
    return coefficient if metric.higher_is_better == human.higher_is_better else -coefficient
