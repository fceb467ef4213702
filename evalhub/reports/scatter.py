"""The geometry of a scatter plot, which a template draws as SVG."""

import math
from dataclasses import dataclass

import numpy as np

from evalhub.reports.columns import Board, Column
from evalhub.reports.correlation import compared
from metrics.arrays import Floats

# The plotting area, in the units of the SVG's view box.
LEFT, RIGHT, TOP, BOTTOM = 58, 468, 14, 322
_MOST_POINTS = 1500
_MOST_LABELS = 25
_LETTER_WIDTH, _LINE_HEIGHT = 6.2, 12


@dataclass
class Point:
    x: float
    y: float
    title: str
    # The item's number, for a point that is one output.
    item: int | None = None
    label: str = ""
    label_x: float = 0
    label_y: float = 0


@dataclass
class Scatter:
    points: list[Point]
    total: int
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def scatter(board: Board, metric: Column, human: Column, level: str) -> Scatter | None:
    by_system = level == "system"
    xs, ys = (data.values[:, None] if by_system else data.per_item for data in map(board.data, (metric, human)))
    ys = compared(board, ys)
    both = ~np.isnan(xs + ys)
    if level == "item":
        counts = np.maximum(both.sum(axis=0), 1)
        xs, ys = (values - np.where(both, values, 0).sum(axis=0) / counts for values in (xs, ys))
        both &= counts > 1
    cells = np.argwhere(both)
    if not (total := len(cells)):
        return None
    if total > _MOST_POINTS:
        cells = np.random.default_rng(0).choice(cells, _MOST_POINTS, replace=False)
    x_values, y_values = xs[*cells.T], ys[*cells.T]
    (x_places, x_ticks), (y_places, y_ticks) = _axis(x_values, LEFT, RIGHT), _axis(y_values, BOTTOM, TOP)
    points = [
        Point(x, y, f"{board.systems[row].label}: {x_value:.4g}, {y_value:.4g}", None if by_system else position + 1)
        for (row, position), x, y, x_value, y_value in zip(
            cells.tolist(), x_places, y_places, x_values, y_values, strict=True
        )
    ]
    if by_system and total <= _MOST_LABELS:
        _place_labels(points, [board.systems[row].label for row in cells[:, 0]])
    return Scatter(points, total, x_ticks, y_ticks)


def _axis(values: Floats, start: float, end: float) -> tuple[list[float], list[tuple[float, str]]]:
    margin = 0.06 * (np.ptp(values) if np.ptp(values) > 1e-9 * abs(values[0]) else abs(values[0]) or 1)
    low, high = values.min() - margin, values.max() + margin
    magnitude = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if (high - low) / (magnitude * factor) <= 7)
    ticks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)

    def places(numbers: Floats) -> list[float]:
        return [round(place, 1) for place in (start + (numbers - low) / (high - low) * (end - start)).tolist()]

    return places(values), list(zip(places(ticks), [f"{tick:z.6g}" for tick in ticks], strict=True))


def _place_labels(points: list[Point], labels: list[str]) -> None:
    """Put each label at the first spot near its point that is free. One that fits nowhere is left to the tooltip."""
    boxes = [(point.x - 4, point.x + 4, point.y + 4) for point in points]
    for point, name in zip(points, labels, strict=True):
        label = name if len(name) <= 22 else name[:21] + "…"
        width = _LETTER_WIDTH * len(label)
        right, left, middle = point.x + 7, point.x - 7 - width, point.x - width / 2
        for x, rise in [
            (right, 4),
            (left, 4),
            (middle, -9),
            (middle, 17),
            (right, -6),
            (left, -6),
            (right, 14),
            (left, 14),
        ]:
            y = point.y + rise
            free = all(x > stop or x + width < start or abs(y - line) >= _LINE_HEIGHT for start, stop, line in boxes)
            if free and LEFT <= x <= RIGHT + 10 - width and TOP <= y <= BOTTOM:
                point.label, point.label_x, point.label_y = label, round(x, 1), round(y, 1)
                boxes.append((x, x + width, y))
                break
