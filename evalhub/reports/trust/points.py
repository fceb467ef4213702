"""A metric against people, point by point."""

from functools import cache, partial
from typing import NamedTuple, TypedDict

import numpy as np
from django.urls import reverse

from evalhub.benchmarks.columns import Column
from evalhub.common.plots import Mark, Plot
from evalhub.reports.browse import first_samples
from evalhub.reports.trust.sides import Sides
from metrics.arrays import Floats, Ints
from metrics.stats.compared_pairs import ComparedPairs
from metrics.stats.floats import present
from metrics.stats.meta import system_scores
from metrics.stats.ranking import percentile_ranks

_MOST_POINTS = 1500
_DISAGREEMENTS = 5


class _Point(NamedTuple):
    # One system's, or those of a compared pair.
    rows: list[int]
    position: int
    x: float
    y: float


class _Points(NamedTuple):
    total: int
    by_preference: bool
    drawn: list[_Point]


def scatter(sides: Sides, metric: Column, human: Column, level: str) -> Plot | None:
    """The metric's scores against people's, without the outputs that are hidden from the viewer."""
    board = sides.board
    (stored,) = sides.cached(f"points {level}", [(metric, human)], partial(_points, level=level))
    # The cache gives tuples back as lists.
    points = _Points(*stored)
    items = reverse("items", args=[board.access.benchmark.name])
    hidden = cache(lambda row: board.access.hidden_items(board.systems[row]))
    marks = []
    for rows, position, x, y in points.drawn:
        label = " against ".join(board.systems[row].label for row in rows)
        title = f"{label}: {x:.4g}, {y:.4g}"
        if level == "system":
            marks.append(Mark(x, y, title, label=label))
        elif not any(hidden(row)[position] for row in rows):
            marks.append(Mark(x, y, title, url=f"{items}{position + 1}/"))
    if not marks:
        return None
    x_title = metric.directed_title
    y_title = f"{human.title} (people)"
    if points.by_preference:
        x_title = f"ComparedPairs won by {metric.title}, %" if level == "system" else f"Lead in {metric.title}"
        y_title += ", % won" if level == "system" else ", % for the leader"
    return Plot(x_title, y_title, marks, caption=_caption(points, level))


def _caption(points: _Points, level: str) -> str:
    if level == "system":
        return "Each point is a system."
    parts = [f"Each point is {'a compared pair' if points.by_preference else 'an output'}, and leads to its text."]
    if level == "item" and not points.by_preference:
        parts.append("Both axes show the distance from the item's mean.")
    if points.total > len(points.drawn):
        parts.append(f"{len(points.drawn):,} of {points.total:,} are drawn, chosen at random.")
    return " ".join(parts)


def _points(sides: Sides, metric: Column, human: Column, level: str) -> _Points:
    judged = sides.judged(human)
    people = sides.people(human, level)
    # A winner is picked by the metric's better end. Scores are plotted as they are.
    side = sides.oriented(metric, human, level) if judged.by_preference else sides.metric(metric, human, level)
    rows: Ints
    owners: Ints
    items: Ints
    if level == "system":
        x, y = system_scores(side, people)
        rows = np.flatnonzero(present(x + y))
        x = x[rows]
        y = y[rows]
        owners = rows[:, None]
        items = np.zeros(len(rows), int)
    elif people.comparisons is not None:
        pairs = ComparedPairs.scored(people.comparisons, side.per_item)
        pairs = pairs.turned(pairs.gaps < 0)
        x = pairs.gaps
        y = 100 * pairs.shares
        owners = np.column_stack([pairs.first, pairs.second])
        items = pairs.item
    else:
        rows, items, x, y = _rated_outputs(side.per_item, people.per_item, centred=level == "item")
        owners = rows[:, None]
    drawn = np.lexsort((y, x, items))
    if len(drawn) > _MOST_POINTS:
        drawn = np.random.default_rng(0).choice(drawn, _MOST_POINTS, replace=False)
    positions = judged.positions[items]
    points = [_Point(owners[at].tolist(), int(positions[at]), float(x[at]), float(y[at])) for at in drawn]
    return _Points(len(x), judged.by_preference, points)


def _rated_outputs(scores: Floats, ratings: Floats, *, centred: bool = False) -> tuple[Ints, Ints, Floats, Floats]:
    """The row, item, score and rating of each output that has both. Centred: less its item's means."""
    both = present(scores + ratings)
    if centred:
        counts = np.maximum(both.sum(axis=0), 1)
        scores, ratings = (values - np.where(both, values, 0).sum(axis=0) / counts for values in (scores, ratings))
        both &= counts > 1
    rows, items = np.nonzero(both)
    return rows, items, scores[both], ratings[both]


class _Found(NamedTuple):
    """A disagreement as it is stored. Against preferences, it is of the output that people chose."""

    row: int
    position: int
    score: float
    rating: float
    score_percentile: float | None = None
    rating_percentile: float | None = None
    opponent_row: int | None = None
    opponent_score: float | None = None

    @property
    def rows(self) -> list[int]:
        return [self.row] if self.opponent_row is None else [self.row, self.opponent_row]


class Opponent(TypedDict):
    """The output that the metric chose, and people did not."""

    system: str
    output: str
    score: float | None


class Disagreement(TypedDict):
    """Against preferences, `rating` is the percentage of people who chose the output over its opponent."""

    number: int
    id: str
    system: str
    output: str
    score: float
    rating: float
    score_percentile: float | None
    rating_percentile: float | None
    opponent: Opponent | None


def disagreements(sides: Sides, metric: Column, human: Column) -> list[Disagreement]:
    """The outputs whose places among all differ most, or the compared pairs that the metric gets most wrong."""
    board = sides.board
    if not board.sees_items_of(metric, human):
        return []
    (stored,) = sides.cached("disagreements", [(metric, human)], _disagreements)
    found = [_Found(*entry) for entry in stored]
    found = [
        entry
        for entry in found
        if not any(board.access.hidden_items(board.systems[row])[entry.position] for row in entry.rows)
    ]
    systems = [board.systems[row] for entry in found for row in entry.rows]
    positions = [entry.position for entry in found]
    texts = first_samples(systems, positions)
    ids = dict(board.access.benchmark.items.filter(position__in=positions).values_list("position", "key"))

    def text(row: int, position: int) -> str:
        return texts.get((board.systems[row].pk, position), "")

    def opponent(entry: _Found) -> Opponent | None:
        row = entry.opponent_row
        if row is None:
            return None
        return Opponent(system=board.systems[row].label, output=text(row, entry.position), score=entry.opponent_score)

    return [
        Disagreement(
            number=entry.position + 1,
            id=ids[entry.position],
            system=board.systems[entry.row].label,
            output=text(entry.row, entry.position),
            score=entry.score,
            rating=entry.rating,
            score_percentile=entry.score_percentile,
            rating_percentile=entry.rating_percentile,
            opponent=opponent(entry),
        )
        for entry in found
    ]


def _disagreements(sides: Sides, metric: Column, human: Column) -> list[_Found]:
    people = sides.people(human, "pooled")
    scores = sides.metric(metric, human, "pooled").per_item
    sign = sides.sign(metric, human, "pooled")
    positions = sides.judged(human).positions
    if people.comparisons is not None:
        return _reversed_pairs(ComparedPairs.scored(people.comparisons, sign * scores), scores, positions)
    rows, items, x, y = _rated_outputs(scores, people.per_item)
    together = np.zeros(len(rows), int)
    by_metric = percentile_ranks(x * sign * human.sign, together)
    by_people = percentile_ranks(y * human.sign, together)
    found = []
    for gaps in (by_metric - by_people, by_people - by_metric):
        # Equal gaps go by the item's id, and then by the scores.
        for at in np.lexsort((y, x, items, -gaps))[:_DISAGREEMENTS]:
            if gaps[at] > 0:
                figures = float(x[at]), float(y[at]), float(by_metric[at]), float(by_people[at])
                found.append(_Found(int(rows[at]), int(positions[items[at]]), *figures))
    return found


def _reversed_pairs(pairs: ComparedPairs, scores: Floats, positions: Ints) -> list[_Found]:
    """Those in which people chose one output, and the metric the other by most."""
    pairs = pairs.turned(pairs.choices < 0)
    own = scores[pairs.first, pairs.item]
    order = np.lexsort((own, pairs.item, -pairs.shares, pairs.gaps))
    is_wrong = (pairs.choices > 0) & (pairs.gaps < 0)
    wrong = order[is_wrong[order]]
    return [
        _Found(
            row=int(pairs.first[at]),
            position=int(positions[pairs.item[at]]),
            score=float(own[at]),
            rating=float(100 * pairs.shares[at]),
            opponent_row=int(pairs.second[at]),
            opponent_score=float(scores[pairs.second[at], pairs.item[at]]),
        )
        for at in wrong[: 2 * _DISAGREEMENTS]
    ]
