"""Two systems side by side."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import compress
from typing import TypedDict

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.field_values import NO_VALUE, field_labels, in_natural_order, is_number_label
from evalhub.benchmarks.texts import text_lengths
from evalhub.common.figures import shown, with_interval
from evalhub.common.tables import Table
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.browse import first_samples, references_of
from evalhub.reports.cache import cached_for_column
from evalhub.reports.conclusions import bounds_of_differences
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control, Record, plain_choices
from evalhub.reports.selection import require_field
from evalhub.reports.systems.pair_report import PairReport
from evalhub.reports.systems.pair_verdict import PairVerdict
from evalhub.reports.systems.verdict import adjustment_notes
from metrics.arrays import Flags, Floats, Ints
from metrics.contrast import word_differences
from metrics.stats.floats import or_none

_EXAMPLES = 5
_BINS = 5
_MOST_SLICES = 20
_LONGEST_SLICE_NAME = 100


class Overall(TypedDict):
    """System a less system b on all the items, and what it would take to show that lead."""

    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    p_corrected: float | None
    n: int
    more_items: int | None
    more_documents: int | None
    more_ratings: int | None


class Wins(TypedDict):
    """On how many items each system is the better one."""

    a: int
    b: int
    tie: int


class SliceDocument(TypedDict):
    """The two scores and their difference on one slice, of whose items both have n."""

    slice: str
    n: int
    a: float | None
    b: float | None
    difference: float | None
    low: float | None
    high: float | None


class Example(TypedDict):
    """An item on which one system wins by much. Each list has an entry for each system."""

    number: int
    id: str
    source: str
    reference: str | None
    scores: list[float]
    outputs: list[str]
    # The output in stretches, with True on those that the other lacks.
    differences: list[list[tuple[str, bool]]]


class ComparisonDocument(Overall):
    """Two systems as JSON. Where single items are withheld, it has no wins, slices or examples."""

    a: str
    b: str
    column: str
    signature: str
    wins: Wins | None
    slices: list[SliceDocument]
    a_wins_most: list[Example]
    b_wins_most: list[Example]


class Comparison(PairReport[options.Comparison]):
    """Whether one beats the other, on which slices, and on which items by most."""

    template = "reports/comparison.html"

    def __init__(self, board: Board, options: options.Comparison) -> None:
        super().__init__(board, options)
        self.columns = [self.column]
        self.sees_items = self.sees_outputs and board.sees_items_of(self.column)
        self.fields = board.visible_fields()
        if options.by:
            require_field(options.by, self.fields)

    @property
    def overall(self) -> Overall:
        """The verdict's figures."""
        verdict = self.verdict
        shortfall = verdict.shortfall
        return Overall(
            difference=verdict.difference,
            low=verdict.low,
            high=verdict.high,
            p=verdict.p,
            p_corrected=verdict.p_corrected,
            n=verdict.n,
            more_items=shortfall.more_items if shortfall else None,
            more_documents=shortfall.more_documents if shortfall else None,
            more_ratings=shortfall.more_ratings if shortfall else None,
        )

    @cached_property
    def verdict(self) -> PairVerdict:
        """What the pair's test says."""
        return PairVerdict.of(self.board, self.standing, *self.rows)

    @cached_property
    def _data(self) -> ColumnData:
        """People's scores may be fitted to all the systems. Of a metric, only the two are loaded."""
        return self.board.data(self.column) if self.column.kind == "human" else self.column.load(self.rows)

    @property
    def _data_rows(self) -> list[int]:
        return self.rows if self.column.kind == "human" else [0, 1]

    @cached_property
    def _leads(self) -> Floats:
        """How much better the first system is on each item."""
        return np.asarray(self.column.sign * self._data.leads(*self._data_rows))

    @cached_property
    def _counts(self) -> Wins:
        return {
            "a": int((self._leads > 0).sum()),
            "b": int((self._leads < 0).sum()),
            "tie": int((self._leads == 0).sum()),
        }

    @cached_property
    def examples(self) -> list[list[Example]]:
        """For each system, the items where it wins most."""
        if not self.sees_items:
            return [[], []]
        kind = json.dumps(["examples", *(system.pk for system in self.systems), self.hidden_digest])
        chosen = cached_for_column(self.board, kind, self.column, self._largest_leads)
        positions = chosen[0] + chosen[1]
        items = {item.position: item for item in self.board.access.benchmark.items.filter(position__in=positions)}
        references = references_of(self.board.access, list(items.values()))
        texts = first_samples(self.systems, positions)

        def example(position: int) -> Example:
            outputs = [texts.get((system.pk, position), "") for system in self.systems]
            return Example(
                number=position + 1,
                id=items[position].key,
                source=items[position].source,
                reference=next(iter(references.get(position, {}).values()), None),
                scores=self._data.per_item[self._data_rows, position].tolist(),
                outputs=outputs,
                differences=word_differences(*outputs),
            )

        return [[example(position) for position in own] for own in chosen]

    def _largest_leads(self) -> list[list[int]]:
        """For each system, their items' positions. Equal leads go by the items' ids."""
        by_id = self.visible_positions()
        chosen = []
        for leads in (self._leads, -self._leads):
            largest = by_id[np.argsort(-leads[by_id], kind="stable")[:_EXAMPLES]]
            chosen.append([int(position) for position in largest if leads[position] > 0])
        return chosen

    @property
    def _slicing(self) -> str:
        """The heading of the slices' names."""
        if self.options.by:
            return self.options.by
        measured = "Source" if self.board.access.benchmark.has_sources else "Mean output"
        return f"{measured} length, in characters"

    def _slice_labels(self, items: Flags) -> list[str]:
        """For each of those items, its value of the field or else its length."""
        benchmark = self.board.access.benchmark
        if self.options.by:
            return list(compress(field_labels(benchmark, self.options.by), items))
        if benchmark.has_sources:
            lengths = text_lengths(benchmark.items.all(), "source", len(items))
        else:
            first, second = (
                text_lengths(system.outputs.filter(sample=0), "text", len(items)) for system in self.systems
            )
            lengths = (first + second) // 2
        return [str(length) for length in lengths[items].tolist()]

    @cached_property
    def slices(self) -> list[SliceDocument]:
        """By the field that was asked for, or else by length."""
        if not self.sees_items:
            return []
        kind = json.dumps(["slices", self.options.by, *(system.pk for system in self.systems)])
        return cached_for_column(self.board, kind, self.column, self._compute_slices)

    def _compute_slices(self) -> list[SliceDocument]:
        """Each is what `where` gives for it. A metric's are on the items that both have."""
        a, b = self._data_rows
        covered = self._data.covered
        shared = covered[a] & covered[b]
        items = np.asarray(covered.any(axis=0) if self.column.kind == "human" else shared)
        slices = []
        for name, members in _split(self._slice_labels(items), _MOST_SLICES if self.options.by else _BINS):
            chosen = np.zeros(len(items), bool)
            chosen[np.flatnonzero(items)[members]] = True
            if not (covered[a, chosen].any() and covered[b, chosen].any()):
                continue
            analysis = self.board.slice_conclusions(self.column, self._data, chosen).analysis
            low, high = bounds_of_differences(self.column, analysis.pairs)[:, a, b]
            slices.append(
                SliceDocument(
                    slice=name,
                    n=int(shared[chosen].sum()),
                    a=or_none(analysis.adjusted.values[a]),
                    b=or_none(analysis.adjusted.values[b]),
                    difference=or_none(analysis.pairs.differences[a, b]),
                    low=or_none(low),
                    high=or_none(high),
                )
            )
        return slices

    def document(self) -> ComparisonDocument:
        return {
            "a": self.labels[0],
            "b": self.labels[1],
            "column": self.column.name,
            "signature": self.column.signature,
            **self.overall,
            "wins": self._counts if self.sees_items else None,
            "slices": self.slices,
            "a_wins_most": self.examples[0],
            "b_wins_most": self.examples[1],
        }

    def records(self) -> Iterator[Record]:
        rows: list[Record] = [{"slice": "all", **self.overall}, *self.slices]
        for row in rows:
            yield {"system_a": self.labels[0], "system_b": self.labels[1], **row, "signature": self.column.signature}

    def context(self) -> dict[str, object]:
        sides = []
        for winner, examples in zip(self.labels, self.examples, strict=True):
            cards = []
            for example in examples:
                outputs = zip(self.labels, example["scores"], example["differences"], strict=True)
                cards.append((example, outputs))
            sides.append((winner, cards))
        return {"tables": self.tables()[:1], "sides": sides, "decimals": self.column.decimals}

    def findings(self) -> list[str]:
        return self.verdict.sentences()

    def tables(self) -> list[Table]:
        if not self.sees_items:
            return []
        winners = zip(self.labels, self.examples, strict=True)
        return [self._table_of_slices(), *(self._table_of_examples(label, examples) for label, examples in winners)]

    def _table_of_slices(self) -> Table:
        decimals = self.column.decimals
        rows = [
            [
                row["slice"],
                f"{row['n']:,}",
                shown(row["a"], decimals),
                shown(row["b"], decimals),
                with_interval(row["difference"], row["low"], row["high"], decimals),
            ]
            for row in self.slices
        ]
        header = [self._slicing, "Items", *self.labels, "Difference"]
        return Table(header, rows, f"{self.column.directed_title} by slice")

    def _table_of_examples(self, winner: str, examples: list[Example]) -> Table:
        a, b = self.labels
        header = ["Item", f"{a}'s output", f"{b}'s output", f"{a}'s score", f"{b}'s score"]
        rows = []
        for example in examples:
            scores = [shown(score, self.column.decimals) for score in example["scores"]]
            rows.append([example["id"], *example["outputs"], *scores])
        return Table(header, rows, f"Where {winner} wins most", labels=3)

    def notes(self) -> list[str]:
        if not self.sees_items:
            return ["The items behind this comparison are withheld from all but the benchmark's members."]
        notes = []
        counts = self._counts
        if any(counts.values()):
            notes.append(
                f"{self.labels[0]} wins on {counted(counts['a'], 'item')}, {self.labels[1]} on {counts['b']:,}, and "
                f"{counts['tie']:,} are ties."
            )
        if self.slices:
            notes.append(
                "In brackets are 95% intervals. The slices' are not corrected for their number, and the items counted "
                "are those that both systems have."
            )
        if self.slices and self.board.documents is not None and not self.board.scope:
            notes.append("A slice of under 20 documents holds for those, and need not for new ones.")
        return notes + (adjustment_notes(self.standing) if self.verdict.adjusted else [])

    def controls(self) -> list[Control]:
        by = Control("by", "Split by", self.options.by, [("", "Length"), *plain_choices(self.fields)])
        return [*super().controls(), self.column_control("column", "Column", self.column), by]


def _split(labels: list[str], most_numbers: int) -> Iterator[tuple[str, Ints]]:
    """Each value is a slice, and the rarest share one. Past `most_numbers`, numbers go into bins of like size."""
    values = in_natural_order(labels)
    place_of = {value: place for place, value in enumerate(values)}
    places = np.array([place_of[label] for label in labels], int)
    known = [value for value in values if value != NO_VALUE]
    if len(known) > most_numbers and all(is_number_label(value) for value in known):
        # NO_VALUE sorts last, and gets a bin of its own.
        has_value = places < len(known)
        cuts = np.quantile(places[has_value], np.arange(1, _BINS) / _BINS, method="lower")
        bins = np.where(has_value, np.searchsorted(cuts, places), _BINS)
        for members in (np.flatnonzero(bins == index) for index in np.unique(bins)):
            ends = dict.fromkeys([values[places[members].min()], values[places[members].max()]])
            yield " to ".join(ends), members
        return
    common = np.sort(np.argsort(-np.bincount(places), kind="stable")[:_MOST_SLICES])
    yield from ((values[place][:_LONGEST_SLICE_NAME], np.flatnonzero(places == place)) for place in common)
    rest = np.flatnonzero(~np.isin(places, common))
    if len(rest):
        yield "(others)", rest
