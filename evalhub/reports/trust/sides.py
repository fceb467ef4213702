"""A metric's scores and people's, cut down to what people judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import Column
from evalhub.reports.board import Board
from evalhub.reports.cache import PartT, cached
from evalhub.reports.documents import holds_for_new
from evalhub.reports.trust.left_out import reference_copies
from metrics.arrays import Flags, Floats, Ints
from metrics.stats.bootstrap import RESAMPLES
from metrics.stats.bradley_terry import Comparisons
from metrics.stats.floats import present
from metrics.stats.jackknife import Sample
from metrics.stats.meta import Side, trend


@dataclass
class Judged:
    """What people judged for one criterion."""

    data: ColumnData
    # [system, item position]
    outputs: Flags
    # Those of the items that have such an output, in the order of the draws. A side has only these items.
    positions: Ints
    # The document of each of them, numbered from 0.
    documents: Ints | None
    # Where there are documents but the conclusions are for these alone, their number.
    these_documents: int = 0

    @property
    def by_preference(self) -> bool:
        """Whether people compared pairs of outputs, where otherwise they rated each."""
        return self.data.comparisons is not None

    def among_items(self, comparisons: Comparisons) -> Comparisons:
        """Those between two judged outputs, with the items numbered as a side has them."""
        places = np.full(self.outputs.shape[1], -1)
        places[self.positions] = np.arange(len(self.positions))
        item, first, second, _ = comparisons
        kept = comparisons.where(self.outputs[first, item] & self.outputs[second, item])
        return kept._replace(item=places[kept.item])


class _SystemScores(NamedTuple):
    values: Floats
    replicates: Floats
    # They could not be computed again on the rated items alone.
    cover_unrated: bool = False


class Sides:
    """Loads both sides of a correlation for one report. It keeps them, since the board holds only a few columns."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self._judged: dict[Column, Judged] = {}
        self._people: dict[tuple[Column, bool], Side] = {}
        self._item_scores: dict[Column, Floats] = {}
        self._system_scores: dict[tuple[Column, bool, bytes], _SystemScores] = {}

    @cached_property
    def left_out(self) -> list[int]:
        """The rows of the copies of the references."""
        return reference_copies(self.board)

    def cached(self, kind: str, subjects: Sequence[tuple[Column, ...]], compute: Callable[..., PartT]) -> list[PartT]:
        """`compute(self, *columns)` for each tuple of columns, once for each change of their data."""
        # New references can change who is left out, and no column. So the copies go into each column's revision.
        copies = [self.board.systems[row].pk for row in self.left_out]
        columns = {column for subject in subjects for column in subject}
        stamped = {column: replace(column, revision=f"{column.revision} without {copies}") for column in columns}
        originals = {stamp: column for column, stamp in stamped.items()}

        def compute_from_originals(*subject: Column) -> PartT:
            return compute(self, *(originals[stamp] for stamp in subject))

        stamped_subjects = [tuple(stamped[column] for column in subject) for subject in subjects]
        return cached(self.board, kind, stamped_subjects, compute_from_originals)

    def without_copies(self, per_system: Floats) -> Floats:
        """The table with NaN in the rows of the copies of the references."""
        blanked = per_system.copy()
        blanked[self.left_out] = np.nan
        return blanked

    def judged(self, human: Column) -> Judged:
        """Which outputs and items people judged for this criterion."""
        if human not in self._judged:
            self._judged[human] = self._load_judged(human)
        return self._judged[human]

    def _load_judged(self, human: Column) -> Judged:
        data = self.board.data(human)
        outputs = present(self.without_copies(data.per_item))
        order = self.board.draw_order
        positions = order.positions[np.any(outputs[:, order.positions], axis=0)]
        if not len(positions):
            # The statistics need a table in which to find that nothing was judged.
            positions = order.positions[:1]
        documents = None
        if self.board.documents is not None:
            documents = np.unique(order.units[positions], return_inverse=True)[1]
            count = int(documents.max()) + 1
            if count < len(positions) and not holds_for_new(count, self.board.scope):
                return Judged(data, outputs, positions, None, count)
        return Judged(data, outputs, positions, documents)

    def these_documents(self, criteria: Sequence[Column]) -> list[int]:
        """For each criterion whose conclusions hold only for the documents at hand, their number. Else 0."""
        if not self.board.access.benchmark.document_field:
            return [0] * len(criteria)
        subjects = [(human,) for human in criteria]
        return self.cached("these documents", subjects, lambda _, human: self.judged(human).these_documents)

    def people(self, human: Column, level: str) -> Side:
        """The side of all the criterion's raters."""
        # The pooled and the item level share one side.
        key = (human, level == "system")
        if key not in self._people:
            self._people[key] = self.some_people(human, self.judged(human).data, level)
        return self._people[key]

    def some_people(self, human: Column, data: ColumnData, level: str) -> Side:
        """From `data`, which has all or some of the criterion's raters."""
        judged = self.judged(human)
        per_item = self.without_copies(data.per_item[:, judged.positions])
        if data.comparisons is not None:
            return _side(per_item, None)._replace(comparisons=judged.among_items(data.comparisons))
        if level != "system":
            return _side(per_item, None)
        # Plain means, as the metric's are. A race's own estimates allow for which items each system met.
        means = Sample(per_item[..., None], documents=judged.documents).whole
        return _side(per_item, _SystemScores(means.values, means.replicates()))

    def metric(self, metric: Column, human: Column, level: str) -> Side:
        """The metric's side on the items judged for this criterion, as stored, whichever end is better."""
        judged = self.judged(human)
        if metric not in self._item_scores:
            self._item_scores[metric] = self.without_copies(self.board.data(metric).per_item)
        scores = self._metric_scores(metric, judged) if level == "system" else None
        return _side(self._item_scores[metric][:, judged.positions], scores)

    def covers_unrated(self, metric: Column, human: Column) -> bool:
        """Whether the metric's system scores take in items that people did not judge."""
        return self._metric_scores(metric, self.judged(human)).cover_unrated

    def _metric_scores(self, metric: Column, judged: Judged) -> _SystemScores:
        # Criteria that were rated together share the work.
        key = (metric, judged.by_preference, np.packbits(judged.outputs).tobytes())
        if key not in self._system_scores:
            self._system_scores[key] = _score_systems(self.board.data(metric), judged)
        return self._system_scores[key]

    def sign(self, metric: Column, human: Column, level: str) -> int:
        """-1 where the metric must be negated to rise with the ratings. Length gets whichever way suits it."""
        if metric.higher_is_better is not None:
            return metric.sign * human.sign
        slope = trend(level, self.metric(metric, human, level), self.people(human, level))
        return -1 if slope < 0 else 1

    def oriented(self, metric: Column, human: Column, level: str) -> Side:
        """The metric's side, negated if that makes it rise with the ratings."""
        return self.metric(metric, human, level).times(self.sign(metric, human, level))


def _side(per_item: Floats, scores: _SystemScores | None) -> Side:
    """Only the system level reads systems' scores, whose replicates are slow."""
    if scores is None:
        return Side(np.zeros(len(per_item)), np.zeros((1, len(per_item))), per_item)
    return Side(scores.values, scores.replicates, per_item)


def _score_systems(data: ColumnData, judged: Judged) -> _SystemScores:
    """A metric computed again on each system's rated outputs, from its statistics."""
    is_judged = np.asarray(judged.outputs.any(axis=1))
    has_gaps = not judged.outputs[is_judged].all()
    given = np.where(is_judged, data.values, np.nan)
    if judged.by_preference:
        return _SystemScores(given, given[None], has_gaps and not present(data.per_item).any())

    statistics = data.statistics[:, judged.positions]
    statistics[~judged.outputs[:, judged.positions]] = np.nan
    rescored = Sample(statistics, data.aggregate, judged.documents).whole
    scored_items = present(data.statistics[..., 0]).sum(axis=1)
    lacks_statistics = scored_items == 0
    lacks_formula = (rescored.items > 0) & ~present(rescored.values)
    if (present(given) & (lacks_statistics | lacks_formula)).any():
        # All the systems keep their whole scores, so that they stay on one scale.
        return _SystemScores(given, np.tile(given, (RESAMPLES, 1)), has_gaps)
    values = np.where(rescored.items == scored_items, given, rescored.values)
    return _SystemScores(values, rescored.replicates())
