"""From a column's data to its standing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import Column
from evalhub.reports.cells import Cell, NewDocuments, Standing
from evalhub.reports.documents import holds_for_new
from evalhub.reports.options.base import Documents
from metrics.arrays import Flags, Floats, Ints
from metrics.stats.analysis import Analysis
from metrics.stats.floats import or_none, present
from metrics.stats.intervals import why_no_interval
from metrics.stats.rank_ranges import Ranking, RankRange, rank_by, rank_systems
from metrics.stats.significance import LEVEL, PairedTests
from metrics.stats.wilcoxon import WilcoxonRanking, wilcoxon_ranking

# As a share of a score.
_ROUNDING_ERROR = 1e-9
# Why a system has no rank. Each completes "Not ranked, as".
TOO_FEW_ITEMS = "it has too few items"
NO_SHARED_ITEMS = "it has no item in common with the others"
EQUAL_GROUPS = "the systems fall into equally large groups with no item in common"
NOT_LINKED = "no chain of comparisons links it to the largest group"


class Conclusions:
    """What one column's data allow. `documents` has each item's, numbered from 0 without gaps."""

    def __init__(self, column: Column, data: ColumnData, documents: Ints | None, scope: Documents | None) -> None:
        self.column = column
        self.data = data
        scored_items = data.covered.any(axis=0)
        self.document_count = 0 if documents is None else len(np.unique(documents[scored_items]))
        # Documents of one item each are no different from items.
        self.documents = documents if 0 < self.document_count < scored_items.sum() else None
        for_new = holds_for_new(self.document_count, scope)
        # A race takes its items one by one.
        self.by_document = self.documents is not None and for_new and not data.sequential

    @cached_property
    def analysis(self) -> Analysis:
        """The systems' figures and intervals, and the test of each pair."""
        return self.data.analysis(self.column.ends, self.documents, by_document=self.by_document)

    @cached_property
    def ranking(self) -> Ranking:
        """The systems' ranks, and the ranges that the tests leave open."""
        return ranking_of(self.column, self.analysis, self.data.merits)

    def standing(self) -> Standing:
        """The column as a leaderboard shows it."""
        standing = standing_of(self.column, self.analysis, self.ranking)
        for row, cell in enumerate(standing.cells):
            cell.spread = or_none(self.data.spreads[row])
            if self.data.flags:
                cell.flags = {flag: len(positions) for flag, positions in self.data.flags[row].items()}
            if self.data.answers and cell.n and cell.value is None:
                cell.no_rank = NOT_LINKED
            if cell.no_interval and self.data.sequential:
                cell.no_interval = "a race's plain means are biased"
        if self.by_document:
            standing.documents = self.document_count
        elif self.documents is not None:
            standing.new_documents = self._for_new_documents()
        return standing

    def _for_new_documents(self) -> NewDocuments:
        if self.data.sequential or self.document_count < 2:
            return NewDocuments.untested(self.document_count)
        analysis = self.data.analysis(self.column.ends, self.documents, by_document=True)
        ranking = ranking_of(self.column, analysis, self.data.merits)
        corrected = ranking.corrected.over_all
        return NewDocuments(
            documents=self.document_count,
            pairs_tested=pair_count(present(corrected)),
            pairs_differing=pair_count(corrected < LEVEL),
            contenders=sum(place.best == 1 for place in ranking.ranges if place),
        )

    def wilcoxon(self, domains: Ints | None = None) -> WilcoxonRanking | None:
        """WMT24's ranking. None where the scores are no means over items, or have no better end."""
        if self.data.answers or self.data.sequential or self.column.higher_is_better is None:
            return None
        return wilcoxon_ranking(self.data.per_item, domains, higher_is_better=self.column.higher_is_better)


def pair_count(flags: Flags) -> int:
    """How many pairs of systems a symmetric [system, system] table marks."""
    return int(flags.sum()) // 2


def bounds_of_differences(column: Column, pairs: PairedTests) -> Floats:
    """The [end, system, system] 95% intervals, which reach no further than the scale allows."""
    lowest, highest = column.ends
    widest = np.maximum(highest - lowest, np.abs(pairs.differences))
    bounds = np.stack([pairs.differences - pairs.margins, pairs.differences + pairs.margins])
    return bounds.clip(-widest, widest)


def ranking_of(column: Column, analysis: Analysis, merits: Floats | None = None) -> Ranking:
    """By the analysis's figures, or by `merits` where the column ranks by something else than it shows."""
    if merits is None:
        return rank_systems(analysis, column.higher_is_better)
    return rank_by(merits, column.sign, analysis.pairs, analysis.dependence)


def standing_of(column: Column, analysis: Analysis, ranking: Ranking) -> Standing:
    """Every system's cell, with the reason wherever it lacks an interval or a rank."""
    is_directed = column.higher_is_better is not None
    is_adjusted = analysis.is_adjusted and is_directed
    has_tested_pair = _have_tested_pair(analysis.pairs.p_values, ranking.ranks)
    cells = []
    for row, (rank, place) in enumerate(zip(ranking.ranks, ranking.ranges, strict=True)):
        cell = _plain_cell(analysis, row, rank, place)
        cell.has_tested_pair = bool(has_tested_pair[row])
        if is_adjusted and rank:
            cell.adjusted = or_none(analysis.adjusted.values[row])
            cell.adjusted_low = or_none(analysis.adjusted_bounds[0, row])
            cell.adjusted_high = or_none(analysis.adjusted_bounds[1, row])
        if cell.value is not None and not rank and is_directed and column.is_over_items:
            cell.no_rank = _why_no_rank(analysis, row)
        cells.append(cell)
    return Standing(
        column,
        cells,
        adjusted=is_adjusted,
        covers_raters=analysis.covers_raters,
        confounded_pairs=0 if analysis.confounded is None else pair_count(analysis.confounded),
    )


def _have_tested_pair(p_values: Floats, ranks: Sequence[int | None]) -> Flags:
    """For each system, whether it was tested against another that is ranked."""
    is_ranked = np.array([rank is not None for rank in ranks])
    tested = present(p_values) & is_ranked
    np.fill_diagonal(tested, val=False)
    return np.asarray(tested.any(axis=1))


def _plain_cell(analysis: Analysis, row: int, rank: int | None, place: RankRange | None) -> Cell:
    value = or_none(analysis.plain.values[row])
    items = int(analysis.plain.items[row])
    is_of_whole_system = value is not None and not items
    low, high = analysis.bounds[:, row]
    rank_range, cluster = range_and_cluster(place)
    cell = Cell(value, or_none(low), or_none(high), rank, rank_range, cluster, n=None if is_of_whole_system else items)
    if value is not None and cell.low is None:
        cell.no_interval = why_no_interval(items, analysis.plain.units.degrees_of_freedom[row])
    return cell


def _why_no_rank(analysis: Analysis, row: int) -> str:
    adjusted = analysis.adjusted.values
    if not np.isnan(adjusted[row]):
        return TOO_FEW_ITEMS
    return NO_SHARED_ITEMS if present(adjusted).any() else EQUAL_GROUPS


def as_by_wilcoxon(standing: Standing, ranking: WilcoxonRanking | None) -> Standing:
    """With WMT's ranks in place of ours. They go by the mean over items, which a corpus score such as BLEU is not."""
    standing = replace(standing, test="wilcoxon", new_documents=None, confounded_pairs=0)
    if ranking is None or not present(ranking.p_values).any():
        return replace(standing, cells=[replace(cell, rank_range=None, cluster=None) for cell in standing.cells])
    scores = np.array([cell.value for cell in standing.cells], float)
    means_differ = bool((np.abs(ranking.values - scores) > _ROUNDING_ERROR * np.abs(scores)).any())
    cells = []
    for cell, mean, rank, place in zip(standing.cells, ranking.values, ranking.ranks, ranking.ranges, strict=True):
        rank_range, cluster = range_and_cluster(place)
        ranked = replace(cell, rank=rank, rank_range=rank_range, cluster=cluster, no_rank="")
        adjusted = or_none(mean) if means_differ else None
        cells.append(replace(ranked, adjusted=adjusted, adjusted_low=None, adjusted_high=None))
    return replace(standing, cells=cells, adjusted=means_differ)


def range_and_cluster(place: RankRange | None) -> tuple[list[int] | None, int | None]:
    """A cell's `rank_range` and `cluster`."""
    if place is None:
        return None, None
    return [place.best, place.worst], place.cluster
