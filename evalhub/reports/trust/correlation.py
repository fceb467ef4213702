"""How far each metric agrees with each human criterion, beside length, a constant and the raters themselves."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from django.db.models import Avg
from django.db.models.functions import Length

from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Output
from evalhub.reports.board import Board
from evalhub.reports.trust.sides import Sides
from metrics.stats.correlation import Correlation
from metrics.stats.floats import or_none
from metrics.stats.meta import COEFFICIENTS, STATISTICS, compare_metrics, evaluate, evaluate_constant
from metrics.stats.unit_means import Difference

RATERS = "(raters)"
CONSTANT = "(constant)"
NO_SECOND_RATER = "no output has two raters"
# The raters are halved at random so many times, and the results averaged.
_SPLITS = 3


class Row(TypedDict):
    """One statistic of one metric. As stored, a coefficient has the sign that SciPy would give it."""

    metric: str
    criterion: str
    level: str
    statistic: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None
    negated: bool
    # People gave preferences, and only the pairs that they compared are counted.
    by_preference: bool
    # The metric's system scores were given whole, and take in items that people did not judge.
    covers_unrated: bool


class Test(TypedDict):
    """Of one metric's lead over another."""

    difference: float | None
    p_permutation: float | None
    p_williams: float | None
    # How many systems, items or documents were swapped.
    units: int


def visible_levels(board: Board, *columns: Column) -> list[str]:
    """All but the system level would tell the scores of single outputs."""
    return list(STATISTICS) if board.sees_items_of(*columns) else ["system"]


def length_baseline(board: Board) -> Column:
    """The benchmark's own length column, or else the outputs' characters."""

    def load(rows: Rows) -> ColumnData:
        places = {system.pk: row for row, system in enumerate(board.systems)}
        lengths = np.full((len(places), board.access.benchmark.item_count), np.nan)
        outputs = Output.objects.filter(system__in=list(places)).values_list("system", "position")
        for system, position, length in outputs.annotate(length=Avg(Length("text"))):
            lengths[places[system], position] = length
        return ColumnData.of_means(lengths).of_rows(rows)

    own = next((column for column in board.metric_columns if column.signature.startswith("length|")), None)
    return own or Column(
        name="(length)",
        title="Length",
        kind="metric",
        signature="length|unit:characters",
        description="",
        higher_is_better=None,
        from_references=False,
        decimals=1,
        revision="",
        load=load,
        at=lambda position: load(None).per_item[:, position],
    )


def correlations(sides: Sides, criteria: Sequence[Column], metrics: Sequence[Column]) -> list[Row]:
    """Every statistic of each metric against each criterion, at the levels that the viewer may see."""
    pairs = [(metric, human) for metric in metrics for human in criteria]
    rows: list[Row] = []
    for (metric, human), own in zip(pairs, sides.cached("correlation", pairs, _correlate), strict=True):
        levels = visible_levels(sides.board, metric, human)
        rows += [row for row in own if row["level"] in levels]
    return rows


def _row(sides: Sides, metric: str, human: Column, level: str, result: Correlation) -> Row:
    return Row(
        metric=metric,
        criterion=human.criterion,
        level=level,
        statistic=result.statistic,
        value=result.value,
        low=result.low,
        high=result.high,
        n=result.n,
        reason=result.reason,
        negated=False,
        by_preference=sides.judged(human).by_preference,
        covers_unrated=False,
    )


def _correlate(sides: Sides, metric: Column, human: Column) -> list[Row]:
    rows = []
    for level in STATISTICS:
        sign = sides.sign(metric, human, level)
        side = sides.metric(metric, human, level).times(sign)
        covers_unrated = level == "system" and sides.covers_unrated(metric, human)
        for result in evaluate(level, side, sides.people(human, level), sides.judged(human).documents):
            row = _row(sides, metric.name, human, level, result)
            row["negated"] = sign < 0
            row["covers_unrated"] = covers_unrated
            rows.append(oriented(row))
    return rows


def oriented(row: Row) -> Row:
    """From a coefficient's own sign to the one where higher means more agreement, or back."""
    if not row["negated"] or row["statistic"] not in COEFFICIENTS:
        return row
    turned = row.copy()
    turned["value"] = _negative(row["value"])
    turned["low"] = _negative(row["high"])
    turned["high"] = _negative(row["low"])
    return turned


def _negative(number: float | None) -> float | None:
    # Unlike a minus sign, this leaves no -0.0.
    return None if number is None else 0 - number


def floors_and_ceilings(sides: Sides, criteria: Sequence[Column]) -> list[Row]:
    """A constant as the metric, and one half of the raters as the metric for the other half."""
    parts = sides.cached("ceiling", [(human,) for human in criteria], _floor_and_ceiling)
    rows: list[Row] = []
    for human, own in zip(criteria, parts, strict=True):
        rows += [row for row in own if row["level"] in visible_levels(sides.board, human)]
    return rows


def _floor_and_ceiling(sides: Sides, human: Column) -> list[Row]:
    documents = sides.judged(human).documents
    splits = human.halves(_SPLITS) if human.halves else []
    rows = []
    for level, statistics in STATISTICS.items():
        for result in evaluate_constant(level, sides.people(human, level), documents):
            rows.append(_row(sides, CONSTANT, human, level, result))
        by_split = []
        for halves in splits:
            first, second = (sides.some_people(human, half, level) for half in halves)
            by_split.append(evaluate(level, first, second, documents))
        for index, statistic in enumerate(statistics):
            mean = _mean_of_splits(statistic, [results[index] for results in by_split])
            rows.append(_row(sides, RATERS, human, level, mean))
    return rows


def _mean_of_splits(statistic: str, results: Sequence[Correlation]) -> Correlation:
    if not results:
        return Correlation(statistic, None, None, None, 0, NO_SECOND_RATER)
    defined = [(result.value, result.low, result.high) for result in results if not result.reason]
    if not defined:
        return results[0]
    value, low, high = np.array(defined, float).mean(axis=0)
    return Correlation(statistic, or_none(value), or_none(low), or_none(high), results[0].n, reason=None)


def tests_of_lead(
    sides: Sides, anchor: Column, others: Sequence[Column], human: Column, level: str, statistic: str
) -> dict[str, Test]:
    """By the other metric's name. A constant has no coefficient to test, so it is among them only for an accuracy."""

    def compare(sides: Sides, first: Column, human: Column, second: Column | None = None) -> Test:
        side = sides.oriented(first, human, level)
        other = sides.oriented(second, human, level) if second else side.constant()
        people = sides.people(human, level)
        return _test(compare_metrics(level, statistic, side, other, people, sides.judged(human).documents))

    subjects: dict[str, tuple[Column, ...]] = {other.name: (anchor, human, other) for other in others}
    if statistic not in COEFFICIENTS:
        subjects[CONSTANT] = (anchor, human)
    tests = sides.cached(f"test {level} {statistic}", list(subjects.values()), compare)
    return dict(zip(subjects, tests, strict=True))


def _test(found: Difference) -> Test:
    return Test(
        difference=or_none(found.difference),
        p_permutation=or_none(found.permutation),
        p_williams=or_none(found.williams),
        units=found.units,
    )
