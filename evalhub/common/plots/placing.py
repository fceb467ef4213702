"""Finding room for the labels of a scatter plot. All lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_DOT_RADIUS = 2.8
_LABEL_HEIGHT = 7.6
# How far from its point a label can stand. Only the first is near enough to need no leader line.
_DISTANCES = (3.8, 8, 12, 17, 23, 30, 38, 48, 60, 75, 90, 105, 120, 140, 160, 180, 200)
_DIRECTIONS = 48
# Of the free spots, only this many of the nearest are compared.
_MOST_CANDIDATES = 120
_LEADER_POINTS = 20
_ROUNDS = 3
# The distance within which dots crowd each other.
_NEIGHBOURHOOD = 20
# Added to a box, these widen it.
_WORD_SPACE = np.array([-2, 0, 2, 0])
_NEARBY = np.array([-5, -2, 5, 2])
# What a spot costs, on top of its distance.
_COST_OF_CROSSING = 60
_COST_OF_DOUBT = 12
_COST_OF_COVERING = 5


@dataclass(frozen=True)
class Spot:
    """Where a label stands."""

    # Its left, bottom, right and top.
    box: Floats
    # Points along the line from its dot, where one must show whose label it is.
    leader: Floats | None


def labelling_order(dots: Floats, named: Sequence[int], leading: set[int], most: int) -> list[int]:
    """Which dots get labels, in the order in which they choose: the leading ones, and then the most crowded.

    Where more than `most` are named, half that number get labels: the leading ones, and then the loneliest.
    """
    crowding = {index: np.exp(-np.hypot(*(dots - dots[index]).T) / _NEIGHBOURHOOD).sum() for index in named}
    if len(named) > most:
        named = sorted(named, key=lambda index: (index not in leading, crowding[index]))[: most // 2]
    return sorted(named, key=lambda index: (index not in leading, -crowding[index]))


def place_labels(dots: Floats, widths: dict[int, float], frame: Floats, ink: Floats) -> dict[int, Spot]:
    """Give each label, in turn, the cheapest spot in the frame that covers no dot and no other label.

    `widths` has the labels by the index of their dots, and `ink` has points along the lines that are better left
    uncovered. A label for which there is no room is left out.
    """
    spots: dict[int, Spot] = {}
    # In later rounds, those that chose early make way for the leader lines of the others.
    for _ in range(_ROUNDS):
        for index, width in widths.items():
            taken = [spot for other, spot in spots.items() if other != index]
            if spot := _cheapest_spot(dots[index], width, frame, np.delete(dots, index, axis=0), taken, ink):
                spots[index] = spot
    return spots


def _cheapest_spot(
    dot: Floats, width: float, frame: Floats, other_dots: Floats, taken: list[Spot], ink: Floats
) -> Spot | None:
    dot_boxes = np.hstack([other_dots - _DOT_RADIUS, other_dots + _DOT_RADIUS])
    label_boxes = np.reshape([spot.box for spot in taken], (-1, 4)) + _WORD_SPACE
    leaders = np.reshape([spot.leader for spot in taken if spot.leader is not None], (-1, 2))

    angles = np.tile(np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False), len(_DISTANCES))
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    distances = np.repeat(_DISTANCES, _DIRECTIONS)
    anchors = dot + distances[:, None] * directions
    # From its anchor, a label extends away from its dot.
    size = np.array([width, _LABEL_HEIGHT])
    corners = anchors + size * (np.clip(2 * directions, -1, 1) - 1) / 2
    boxes = np.hstack([corners, corners + size])
    inside = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1)
    is_occupied = _overlaps(boxes, np.vstack([dot_boxes, label_boxes]))
    free = np.flatnonzero(inside & ~is_occupied)[:_MOST_CANDIDATES]
    if not len(free):
        return None
    boxes = boxes[free]

    # A label beside two dots could be read as either's.
    doubtful = _overlaps(boxes + _NEARBY, dot_boxes)
    paths = np.linspace(dot + _DISTANCES[0] * directions[free], anchors[free], _LEADER_POINTS, axis=1)
    path_boxes = _as_boxes(paths.reshape(-1, 2))
    over_labels = _overlaps(path_boxes, label_boxes).reshape(len(free), -1).any(axis=1)
    over_dots = _overlaps(path_boxes, dot_boxes).reshape(len(free), -1).any(axis=1)
    costs = distances[free]
    costs[over_labels | _overlaps(boxes, _as_boxes(leaders))] += _COST_OF_CROSSING
    costs[doubtful] += _COST_OF_DOUBT
    costs[over_dots] += _COST_OF_DOUBT
    costs[_overlaps(boxes, _as_boxes(ink))] += _COST_OF_COVERING
    # Level with its dot, a label is easiest to read.
    costs += np.abs(directions[free, 1])

    best = int(np.argmin(costs))
    needs_leader = distances[free[best]] > _DISTANCES[0] or doubtful[best]
    return Spot(boxes[best], paths[best] if needs_leader else None)


def _as_boxes(points: Floats) -> Floats:
    return np.hstack([points, points])


def _overlaps(boxes: Floats, others: Floats) -> NDArray[np.bool_]:
    """For each box, whether it overlaps any of the others."""
    left, bottom, right, top = boxes.T[:, :, None]
    across = (left < others[:, 2]) & (right > others[:, 0])
    upright = (bottom < others[:, 3]) & (top > others[:, 1])
    return np.asarray((across & upright).any(axis=1))
