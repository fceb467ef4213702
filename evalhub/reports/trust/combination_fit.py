"""Fitting a weighted sum of metrics to a criterion, and how well it does on what it has not seen."""

from dataclasses import asdict, dataclass
from typing import TypedDict, cast

import numpy as np

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import shown
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.trust.correlation import length_baseline
from evalhub.reports.trust.sides import Sides
from metrics.arrays import Floats, Ints
from metrics.errors import InputError
from metrics.stats.coefficients import row_coefficients
from metrics.stats.compared_pairs import ComparedPairs
from metrics.stats.floats import divide_or_nan, merge_rounding, or_none, present
from metrics.stats.meta import Side
from metrics.stats.ordering import positions_in, system_order
from metrics.stats.prediction import fit_combination, held_out_predictions

MODELS = {"combination": "The combination", "single": "The best single metric"}
_OUTPUTS_PER_METRIC = 10
_FIT_ERROR = 1e-10


class CheckDocument(TypedDict):
    """A `Check` as JSON."""

    held_out: str
    model: str
    pearson: float | None
    kendall: float | None
    system_pearson: float | None


class FitDocument(TypedDict):
    """A `Fit` as JSON."""

    n: int
    weights: dict[str, float]
    effects: dict[str, float]
    intercept: float
    validation: list[CheckDocument]
    length_pearson: float | None
    by_preference: bool


@dataclass(frozen=True)
class Check:
    """A model's correlations with the ratings of items, documents or systems that its fit did not see."""

    held_out: str
    model: str
    pearson: float | None
    kendall: float | None
    system_pearson: float | None


@dataclass(frozen=True)
class Fit:
    """All that the report's sentences rest on. `weights` and `effects` go by the metrics' names."""

    n: int
    weights: dict[str, float]
    # The change in the rating for one standard deviation of the metric.
    effects: dict[str, float]
    intercept: float
    validation: list[Check]
    # Of length with the ratings, in whichever direction suits it.
    length_pearson: float | None
    # An output's rating is then the share of its compared pairs that it won.
    by_preference: bool

    def document(self) -> FitDocument:
        """For the cache and the report's JSON."""
        return cast(FitDocument, asdict(self))

    def _on_unseen_systems(self, model: str) -> Check | None:
        return next((check for check in self.validation if (check.held_out, check.model) == ("system", model)), None)

    def sentences(self, criterion: str) -> list[str]:
        """How well it predicts unseen systems, beside the best single metric and length."""
        start = f"Fitted to {criterion} on {counted(self.n, 'output')}"
        combination = self._on_unseen_systems("combination")
        if not combination:
            return [f"{start}.", "With one system, nothing shows how it does on another."]
        if combination.pearson is None:
            return [f"{start}.", "Its predictions or the ratings do not vary, so nothing shows how well it does."]
        ratings = "the shares of pairs won by" if self.by_preference else "the ratings of"
        found = [
            f"{start}, the combination correlates {shown(combination.pearson, 2)} with {ratings} outputs from systems "
            "that it has not seen."
        ]
        single = self._on_unseen_systems("single")
        rivals = {"the best single metric": single.pearson if single else None, "length": self.length_pearson}
        if single and single.pearson is not None:
            found.append(f"The best single metric, chosen in the same way, reaches {shown(single.pearson, 2)}.")
        if self.length_pearson is not None:
            found.append(f"Length alone reaches {shown(self.length_pearson, 2)}.")
        own = round(combination.pearson, 2)
        unbeaten = [name for name, value in rivals.items() if value is not None and round(value, 2) >= own]
        if unbeaten:
            found.append(f"The combination does not beat {' or '.join(unbeaten)}.")
        return found


def stored_fit(sides: Sides, human: Column, metrics: list[Column]) -> Fit:
    """Computed once for each change of its data. It leaves out a metric that lacks most of the rated outputs."""
    (stored,) = sides.cached("combination", [(human, length_baseline(sides.board), *metrics)], _fit)
    return Fit(
        n=stored["n"],
        weights=stored["weights"],
        effects=stored["effects"],
        intercept=stored["intercept"],
        validation=[Check(**check) for check in stored["validation"]],
        length_pearson=stored["length_pearson"],
        by_preference=stored["by_preference"],
    )


def _fit(sides: Sides, human: Column, length: Column, *metrics: Column) -> FitDocument:
    board = sides.board
    people = sides.people(human, "pooled")
    ratings = _ratings(people)
    systems, items = np.nonzero(present(ratings))

    def scores_of(column: Column) -> Floats:
        return np.asarray(_features(sides.metric(column, human, "pooled").per_item, people)[systems, items])

    # By name, since the order of their upload must not decide how the systems are dealt into folds.
    scores = {column.name: scores_of(column) for column in sorted(metrics, key=lambda column: column.name)}
    scores = {name: own for name, own in scores.items() if 2 * present(own).sum() > len(own)}
    if not scores:
        raise InputError("No metric scores the rated outputs.")
    features = np.column_stack(list(scores.values()))
    whole = present(features).all(axis=1)
    if whole.sum() < _OUTPUTS_PER_METRIC * len(scores):
        needed = f"{_OUTPUTS_PER_METRIC} rated outputs for each of its {counted(len(scores), 'metric')}"
        raise InputError(f"A fit needs {needed}, and there are {whole.sum():,}.")
    lengths = scores_of(length)[whole]
    # Rounding must not break a tie, which Kendall's tau would count.
    features = merge_rounding(features[whole].T).T
    systems = systems[whole]
    items = items[whole]
    ratings = ratings[systems, items]

    unit = "item" if board.documents is None else "document"
    units = board.draw_order.units[sides.judged(human).positions[items]]
    places = _system_places(board, systems, items, np.column_stack([ratings, features]))
    validation = _checks(unit, units, features, ratings, systems)
    validation += _checks("system", places, features, ratings, systems)
    weights = fit_combination(features, ratings)
    fit = Fit(
        n=len(ratings),
        weights=dict(zip(scores, weights.slopes.tolist(), strict=True)),
        effects=dict(zip(scores, (weights.slopes * features.std(axis=0)).tolist(), strict=True)),
        intercept=weights.intercept,
        validation=validation,
        length_pearson=or_none(abs(row_coefficients(lengths[None], ratings[None])[0, 0])),
        by_preference=people.comparisons is not None,
    )
    return fit.document()


def _ratings(people: Side) -> Floats:
    """[system, item]. From preferences: the percentage of its pairs that each output won."""
    if people.comparisons is None:
        return people.per_item
    pairs = ComparedPairs.scored(people.comparisons, np.zeros(people.per_item.shape))
    return (50 + 100 * pairs.mean_leads(pairs.shares - 0.5, people.per_item.shape)).round(10)


def _features(scores: Floats, people: Side) -> Floats:
    """A share of wins depends on the opponents, so against preferences a score counts by its lead over theirs.

    The mean score is added back. The weights then give any output's share against an average opponent.
    """
    if people.comparisons is None:
        return scores
    pairs = ComparedPairs.scored(people.comparisons, scores)
    leads = pairs.mean_leads(pairs.gaps, scores.shape)
    compared = present(leads)
    return leads + scores[compared].mean() if compared.any() else leads


def _checks(held_out: str, owners: Ints, features: Floats, ratings: Floats, systems: Ints) -> list[Check]:
    predictions = held_out_predictions(features, ratings, owners)
    if predictions is None:
        return []
    checks = []
    for model, predicted in zip(MODELS, merge_rounding(predictions, _FIT_ERROR), strict=True):
        pearson, _, kendall = row_coefficients(predicted[None], ratings[None])[0]
        means = [divide_or_nan(np.bincount(systems, side), np.bincount(systems))[None] for side in (predicted, ratings)]
        between = row_coefficients(*means)[0, 0] if len(set(systems)) > 2 else np.nan
        checks.append(Check(held_out, model, or_none(pearson), or_none(kendall), or_none(between)))
    return checks


def _system_places(board: Board, systems: Ints, items: Ints, scores: Floats) -> Ints:
    """For each output, its system's place in an order that rests on the [output, column] scores."""
    columns = np.unique(items, return_inverse=True)[1]
    tables = np.full((scores.shape[1], len(board.systems), columns.max() + 1), np.nan)
    tables[:, systems, columns] = scores.T
    return positions_in(system_order(*tables))[systems]
