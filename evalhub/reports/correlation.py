"""How far each metric agrees with each human criterion."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from evalhub.reports.cache import cached
from evalhub.reports.columns import Board, Column
from metrics.arrays import Floats
from metrics.stats import correlation

LEVELS = {
    "system": "One point for each system, with the leaderboard's scores. Does the metric order systems as people do?",
    "pooled": "One point for each output, all items together. Does the metric tell good outputs from bad ones?",
    "item": "Across systems within each item, then averaged. Does the metric pick the better output for one input?",
}


def visible_levels(board: Board, metric: Column, human: Column) -> list[str]:
    return list(LEVELS) if board.sees_items_of(metric, human) else ["system"]


def correlations(board: Board, criteria: Sequence[Column]) -> list[dict[str, Any]]:
    pairs = [(metric, human) for metric in board.metric_columns for human in criteria]
    return [
        {"metric": metric.name, "criterion": human.criterion, **row}
        for (metric, human), rows in zip(pairs, cached(board, "correlation", pairs, _compute), strict=True)
        for row in rows
        if row["level"] in visible_levels(board, metric, human)
    ]


def compared(board: Board, per_system: Floats) -> Floats:
    """Blank the references that stand as systems. Most metrics cannot score them, and all should meet the same ones."""
    blanked = per_system.copy()
    blanked[[row for row, system in enumerate(board.systems) if system.is_reference]] = np.nan
    return blanked


def _compute(board: Board, metric_column: Column, human_column: Column) -> list[dict[str, Any]]:
    human, metric = board.data(human_column), board.data(metric_column)
    ratings = compared(board, human.per_item)
    by_level = {
        "system": correlation.system_level(
            metric.values, compared(board, human.values), metric.replicates, human.replicates
        ),
        "pooled": correlation.pooled(metric.per_item, ratings),
        "item": correlation.item_level(metric.per_item, ratings),
    }
    return [{"level": level, **asdict(result)} for level, results in by_level.items() for result in results]
