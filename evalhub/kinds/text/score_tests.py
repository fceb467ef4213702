"""`evalhub score --intervals`: the leaderboard's intervals, ranks and paired tests, with no database."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, NotRequired, TypedDict

import numpy as np

from evalhub.common.console import table
from evalhub.common.figures import p_value, with_interval
from evalhub.common.wording import counted
from evalhub.readers.item_documents import number_documents, usual_document_field
from evalhub.reports.documents import holds_for_new, only_for_these
from evalhub.reports.options.base import Documents
from metrics.base import Metric, Scores
from metrics.corpus import Corpus
from metrics.stats.analysis import analyse_scores
from metrics.stats.floats import or_none
from metrics.stats.jackknife import Sample
from metrics.stats.rank_ranges import rank_systems
from metrics.stats.significance import LEVEL


@dataclass
class PairTest:
    """The first system less the second, on the items that both have."""

    a: str
    b: str
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    p_corrected: float | None
    significant: bool


class TestedCell(TypedDict):
    """A system's figures on one metric, under the keys that a leaderboard's cell has for them."""

    low: float | None
    high: float | None
    rank: int | None
    rank_range: list[int] | None
    cluster: int | None
    # Only where the ranks rest on it.
    adjusted: NotRequired[float | None]


class MetricTests:
    """Between the systems, on one metric."""

    def __init__(self, metric: Metric[Any], scores: dict[str, Scores], corpus: Corpus, scope: Documents | None) -> None:
        self.metric = metric
        self.systems = list(scores)
        statistics = np.stack([own.statistics for own in scores.values()])
        field = usual_document_field(sorted({name for fields in corpus.fields for name in fields}))
        documents = number_documents([fields.get(field) for fields in corpus.fields])
        scored = ~np.isnan(statistics[..., 0]).all(axis=0)
        self.document_count = 0 if documents is None else len(np.unique(documents[scored]))
        self.by_document = documents is not None and holds_for_new(self.document_count, scope)

        sample = Sample(statistics, metric.aggregate, documents if self.by_document else None)
        values = np.array([own.value for own in scores.values()])
        self.analysis = analyse_scores(sample, (-np.inf, metric.highest), values)
        self.ranking = rank_systems(self.analysis, metric.higher_is_better)

    def cell(self, system: str) -> TestedCell:
        """The system's interval and rank."""
        row = self.systems.index(system)
        low, high = self.analysis.bounds[:, row]
        rank_range = self.ranking.ranges[row]
        cell = TestedCell(
            low=or_none(low),
            high=or_none(high),
            rank=self.ranking.ranks[row],
            rank_range=[rank_range.best, rank_range.worst] if rank_range else None,
            cluster=rank_range.cluster if rank_range else None,
        )
        if self.analysis.is_adjusted and cell["rank"]:
            cell["adjusted"] = or_none(self.analysis.adjusted.values[row])
        return cell

    def pairs(self) -> Iterator[PairTest]:
        """The better system of each pair comes first."""
        pairs = self.analysis.pairs
        corrected = self.ranking.corrected.over_all
        margins = pairs.margins
        order = sorted(range(len(self.systems)), key=lambda row: self.ranking.ranks[row] or np.inf)
        for a, b in combinations(order, 2):
            yield PairTest(
                a=self.systems[a],
                b=self.systems[b],
                difference=or_none(pairs.differences[a, b]),
                low=or_none(pairs.differences[a, b] - margins[a, b]),
                high=or_none(pairs.differences[a, b] + margins[a, b]),
                p=or_none(pairs.p_values[a, b]),
                p_corrected=or_none(corrected[a, b]),
                significant=bool(corrected[a, b] < LEVEL),
            )

    def document(self) -> dict[str, Any]:
        """The metric's entry under "tests" in the command's JSON."""
        return {
            "documents": self.document_count if self.by_document else None,
            "pairs": [asdict(pair) for pair in self.pairs()],
        }


def print_tests(tests: Sequence[MetricTests]) -> None:
    """A table of pairs for each metric, and what the intervals hold for."""
    for own in tests:
        rows = [
            [
                pair.a,
                pair.b,
                with_interval(pair.difference, pair.low, pair.high, own.metric.decimals),
                p_value(pair.p),
                p_value(pair.p_corrected),
            ]
            for pair in own.pairs()
        ]
        if rows:
            print(table(["A", "B", f"{own.metric.name}, A - B", "p", "corrected p"], rows, labels=2), end="\n\n")
    first = tests[0]
    units = counted(first.document_count, "document") if first.by_document else "items"
    print(f"In brackets are 95% intervals, over {units}. A corrected p allows for all of a metric's pairs.")
    if first.document_count and not first.by_document:
        print(only_for_these(first.document_count))
    print()
