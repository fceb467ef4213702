"""From a column's data to its standing."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import Column
from evalhub.reports.cells import Cell, NewDocuments, Standing
from evalhub.reports.documents import holds_for_new
from evalhub.reports.options.base import Documents
from metrics.arrays import Floats, Ints
from metrics.stats.analysis import Analysis
from metrics.stats.floats import or_none, present
from metrics.stats.intervals import why_no_interval
from metrics.stats.rank_ranges import Place, Ranking, rank_by, rank_systems
from metrics.stats.significance import LEVEL, Pairs
from metrics.stats.wilcoxon import WilcoxonRanking, wilcoxon_ranking

TOO_FEW_ITEMS = "it has too few items"
NO_SHARED_ITEMS = "it has no item in common with the others"
EQUAL_GROUPS = "the systems fall into equally large groups with no item in common"
NOT_LINKED = "no chain of comparisons links it to the largest group"


class Conclusions:
    """What one column's data allow. `documents` has each item's, numbered from 0 without gaps."""

    def __init__(self, column: Column, data: ColumnData, documents: Ints | None, scope: Documents | None) -> None:
        self.column, self.data = column, data
        scored_items = data.covered.any(axis=0)
        self.document_count = 0 if documents is None else len(np.unique(documents[scored_items]))
        self.documents = documents if 0 < self.document_count < scored_items.sum() else None
        for_new = holds_for_new(self.document_count, scope)
        # A race takes its items one by one.
        self.by_document = self.documents is not None and for_new and not data.sequential

    @cached_property
    def analysis(self) -> Analysis:
        return self.data.analysis(self.column.ends, self.documents, by_document=self.by_document)

    @cached_property
    def ranking(self) -> Ranking:
        return ranking_of(self.column, self.analysis, self.data.merits)

    def standing(self) -> Standing:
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
            return NewDocuments(self.document_count, 0, 0, 0)
        analysis = self.data.analysis(self.column.ends, self.documents, by_document=True)
        ranking = ranking_of(self.column, analysis, self.data.merits)
        corrected = ranking.corrected.over_all
        return NewDocuments(
            documents=self.document_count,
            pairs_tested=int(present(corrected).sum()) // 2,
            pairs_differing=int((corrected < LEVEL).sum()) // 2,
            contenders=sum(place.best == 1 for place in ranking.places if place),
        )

    def wilcoxon(self, domains: Ints | None = None) -> WilcoxonRanking | None:
        """None where the scores are no means over items, or have no better end."""
        if self.data.answers or self.data.sequential or self.column.higher_is_better is None:
            return None
        return wilcoxon_ranking(self.data.per_item, domains, higher_is_better=self.column.higher_is_better)


def bounds_of_differences(column: Column, pairs: Pairs) -> Floats:
    """[end, system, system]: 95%, and no further out than the scale allows."""
    span = np.maximum(column.ends[1] - column.ends[0], np.abs(pairs.differences))
    return np.stack([pairs.differences - pairs.margins, pairs.differences + pairs.margins]).clip(-span, span)


def ranking_of(column: Column, analysis: Analysis, merits: Floats | None = None) -> Ranking:
    if merits is None:
        return rank_systems(analysis, column.higher_is_better)
    return rank_by(merits, column.sign, analysis.pairs, analysis.dependence)


def standing_of(column: Column, analysis: Analysis, ranking: Ranking) -> Standing:
    is_adjusted = analysis.is_adjusted and column.higher_is_better is not None
    why_unlinked = NO_SHARED_ITEMS if present(analysis.adjusted.values).any() else EQUAL_GROUPS
    cells = []
    for row, (rank, place) in enumerate(zip(ranking.ranks, ranking.places, strict=True)):
        value, items = or_none(analysis.plain.values[row]), int(analysis.plain.items[row])
        low, high = map(or_none, analysis.bounds[:, row])
        cell = Cell(
            value, low, high, rank, *_range_and_cluster(place), n=None if value is not None and not items else items
        )
        if is_adjusted and rank:
            cell.adjusted = or_none(analysis.adjusted.values[row])
            cell.adjusted_low, cell.adjusted_high = map(or_none, analysis.adjusted_bounds[:, row])
        if value is not None and low is None:
            cell.no_interval = why_no_interval(items, analysis.plain.units.freedom[row])
        if value is not None and not rank and column.higher_is_better is not None and column.is_over_items:
            cell.no_rank = why_unlinked if np.isnan(analysis.adjusted.values[row]) else TOO_FEW_ITEMS
        cells.append(cell)
    confounded_pairs = 0 if analysis.confounded is None else int(analysis.confounded.sum()) // 2
    return Standing(column, cells, is_adjusted, covers_raters=analysis.covers_raters, confounded_pairs=confounded_pairs)


def as_by_wilcoxon(standing: Standing, ranking: WilcoxonRanking | None) -> Standing:
    """With WMT's ranks in place of ours. They go by the mean over items, which a corpus score such as BLEU is not."""
    plain = [replace(cell, adjusted=None, adjusted_low=None, adjusted_high=None) for cell in standing.cells]
    if ranking is None or not present(ranking.p_values).any():
        cells = [replace(cell, rank_range=None, cluster=None) for cell in standing.cells]
        return replace(standing, cells=cells, test="wilcoxon", new_documents=None, confounded_pairs=0)
    values = np.array([cell.value for cell in plain], float)
    is_adjusted = bool((np.abs(ranking.values - values) > 1e-9 * np.abs(values)).any())
    for cell, value, rank, place in zip(plain, ranking.values, ranking.ranks, ranking.places, strict=True):
        cell.rank, cell.no_rank = rank, ""
        cell.rank_range, cell.cluster = _range_and_cluster(place)
        cell.adjusted = or_none(value) if is_adjusted else None
    return replace(standing, cells=plain, adjusted=is_adjusted, test="wilcoxon", new_documents=None, confounded_pairs=0)


def _range_and_cluster(place: Place | None) -> tuple[list[int] | None, int | None]:
    return ([place.best, place.worst], place.cluster) if place else (None, None)
