"""Human scores from few ratings and a metric."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import NamedTuple, TypedDict, cast

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import Column
from evalhub.common.figures import with_interval
from evalhub.common.plots import Mark, Plot
from evalhub.common.tables import Table
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.documents import only_for_these
from evalhub.reports.options import trust as options
from evalhub.reports.report import Control, Record
from evalhub.reports.trust.correlation import correlations
from evalhub.reports.trust.left_out import left_out_labels, left_out_notes
from evalhub.reports.trust.sides import Sides
from metrics.errors import InputError
from metrics.stats.floats import or_none, present
from metrics.stats.prediction import FEWEST_RATED, prediction_powered

# An interval that keeps more of its width than this is not narrower in any way that matters.
_NO_GAIN = 0.99


class EstimateDocument(TypedDict):
    """An `Estimate` as JSON."""

    system: str
    scored: int
    rated: int
    value: float | None
    low: float | None
    high: float | None
    plain: float
    plain_low: float | None
    plain_high: float | None


class PoweredDocument(TypedDict):
    """Every rated system's estimate as JSON, the best first."""

    criterion: str
    metric: str
    signatures: dict[str, str]
    systems: list[EstimateDocument]
    left_out: list[str]


class _StoredEstimate(NamedTuple):
    """An `Estimate` in the cache, with its system's row, since a system can be renamed."""

    row: int
    scored: int
    rated: int
    value: float | None
    low: float | None
    high: float | None
    plain: float
    plain_low: float | None
    plain_high: float | None


@dataclass(frozen=True)
class Estimate:
    """One system's mean rating with the metric's help, and from the ratings alone."""

    system: str
    # How many items the metric scores, and how many of those were rated.
    scored: int
    rated: int
    value: float | None
    low: float | None
    high: float | None
    plain: float
    plain_low: float | None
    plain_high: float | None

    @property
    def relative_width(self) -> float | None:
        """Of the interval with the metric, where both have one."""
        if self.low is None or self.high is None or self.plain_low is None or self.plain_high is None:
            return None
        plain_width = self.plain_high - self.plain_low
        return (self.high - self.low) / plain_width if plain_width > 0 else None

    def document(self) -> EstimateDocument:
        """As JSON."""
        return cast(EstimateDocument, asdict(self))


@dataclass(frozen=True)
class Gain:
    """All that the report's sentences rest on."""

    criterion: str
    metric: str
    estimates: Sequence[Estimate]

    def sentences(self) -> list[str]:
        """How much narrower the metric makes the median system's interval, or why it cannot."""
        if all(estimate.rated < FEWEST_RATED for estimate in self.estimates):
            return [f"No system has {FEWEST_RATED} rated items with this metric yet."]
        if all(estimate.rated == estimate.scored for estimate in self.estimates):
            return [f"Every item that {self.metric} scores is rated, so it has nothing to add."]
        widths = [estimate.relative_width for estimate in self.estimates if estimate.relative_width is not None]
        if not widths:
            return ["There is no interval to narrow: the ratings do not vary, or all lie in one document."]
        width = median(widths)
        if width > _NO_GAIN:
            return [
                f"For the median system, {self.metric} does not narrow the interval of {self.criterion}. "
                "Use the ratings alone."
            ]
        gain = f"For the median system, {self.metric} makes the interval of {self.criterion} {1 - width:.0%} narrower"
        if width > 0:
            gain += f", as about {1 / width**2 - 1:.0%} more items from the same raters would"
        return [f"{gain}.", "This holds for these raters: the metric cannot correct for their strictness."]


class Powered(BoardReport[options.Powered]):
    """Prediction-powered intervals for each system's mean rating."""

    has_plot = True

    def __init__(self, board: Board, options: options.Powered) -> None:
        super().__init__(board, options)
        self.sides = Sides(board)
        self.human = board.human_column(options.criterion)
        self.metric = board.column(options.metric, board.metric_columns) if options.metric else self._closest()
        self.columns = [self.human, self.metric]
        if not board.sees_items_of(*self.columns):
            raise InputError("The scores of single outputs are withheld from all but the benchmark's members.")
        (stored,) = self.sides.cached("powered", [(self.human, self.metric)], _compute)
        estimates = [Estimate(board.labels[each[0]], *each[1:]) for each in stored]
        self.estimates = sorted(
            estimates, key=lambda own: -self.human.sign * (own.plain if own.value is None else own.value)
        )

    def _closest(self) -> Column:
        rows = [
            row
            for row in correlations(self.sides, [self.human], self.board.metric_columns)
            if (row["level"], row["statistic"]) == ("pooled", "pearson")
        ]
        strengths = {row["metric"]: abs(row["value"]) for row in rows if row["value"] is not None}
        if not strengths:
            _require_plain_mean(self.human, self.board.data(self.human))
            reason = rows[0]["reason"] if rows else "you may see the item scores of none"
            raise InputError(f"No metric can help here: {reason}.")
        # Neither rounding error nor the order of upload may decide a tie.
        return self.board.column(min(strengths, key=lambda name: (-round(strengths[name], 9), name)))

    def document(self) -> PoweredDocument:
        return {
            "criterion": self.human.criterion,
            "metric": self.metric.name,
            "signatures": self.signatures(),
            "systems": [estimate.document() for estimate in self.estimates],
            "left_out": left_out_labels(self.board, self.sides.left_out),
        }

    def records(self) -> Iterator[Record]:
        for estimate in self.estimates:
            yield {**estimate.document(), "signature": self.human.signature, "metric_signature": self.metric.signature}

    def controls(self) -> list[Control]:
        metrics = self.column_control("metric", "Metric", self.metric, self.board.metric_columns)
        return [self.criterion_control(self.human), metrics]

    def tables(self) -> list[Table]:
        decimals = self.human.decimals
        rows = [
            [
                estimate.system,
                f"{estimate.rated:,}",
                with_interval(estimate.plain, estimate.plain_low, estimate.plain_high, decimals),
                with_interval(estimate.value, estimate.low, estimate.high, decimals),
            ]
            for estimate in self.estimates
        ]
        return [Table(["System", "Items rated", "Ratings alone", f"With {self.metric.title}"], rows)]

    def findings(self) -> list[str]:
        findings = [" ".join(Gain(self.human.title, self.metric.title, self.estimates).sentences())]
        (count,) = self.sides.these_documents([self.human])
        return [*findings, only_for_these(count)] if count else findings

    def notes(self) -> list[str]:
        return [
            "These are prediction-powered 95% intervals: the metric on all items corrects for which items happened to "
            "be rated. They hold however poor the metric is, but only if the rated items were drawn at random.",
            "Both intervals take the raters as given. Other raters could move a score further, so rank the systems by "
            "the leaderboard.",
            *left_out_notes(self.board, self.sides.left_out),
        ]

    def plot(self) -> Plot | None:
        marks = [
            Mark(estimate.value, 0, estimate.system, estimate.system, x_bounds=(estimate.low, estimate.high))
            for estimate in self.estimates
            if estimate.value is not None
        ]
        return Plot(f"{self.human.title}, with {self.metric.title}", "", marks, in_rows=True) if marks else None


def _require_plain_mean(human: Column, ratings: ColumnData) -> None:
    if ratings.comparisons or ratings.sequential:
        raise InputError(f"{human.title} is not a plain mean of ratings on a random sample, which this needs.")


def _compute(sides: Sides, human: Column, metric: Column) -> list[_StoredEstimate]:
    """For each rated system."""
    board = sides.board
    ratings = board.data(human)
    _require_plain_mean(human, ratings)
    scores = board.data(metric).per_item
    documents = None if sides.judged(human).these_documents else board.documents
    found = prediction_powered(sides.without_copies(ratings.per_item), scores, documents)
    figures = np.vstack([found.values, found.bounds, found.plain_values, found.plain_bounds]).clip(*human.ends).T
    scored = present(scores).sum(axis=1)
    return [
        _StoredEstimate._make([row, int(scored[row]), int(found.rated[row]), *(or_none(each) for each in figures[row])])
        for row in np.flatnonzero(found.rated).tolist()
    ]
