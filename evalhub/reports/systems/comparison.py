"""Two systems side by side."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.field_values import NO_VALUE, field_labels, in_natural_order, is_number_label
from evalhub.benchmarks.models import Output
from evalhub.benchmarks.texts import field_names, text_lengths
from evalhub.common.figures import shown, with_interval
from evalhub.common.tables import Table
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.browse import references_of
from evalhub.reports.cache import cached
from evalhub.reports.conclusions import bounds_of_differences
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control
from evalhub.reports.systems.pair_report import PairReport
from evalhub.reports.systems.pair_verdict import PairVerdict
from evalhub.reports.systems.verdict import adjustment_notes
from metrics.arrays import Flags, Floats, Ints
from metrics.contrast import word_differences
from metrics.errors import InputError
from metrics.stats.floats import or_none

_EXAMPLES = 5
_BINS = 5
_MOST_SLICES = 20


class Comparison(PairReport[options.Comparison]):
    template = "reports/comparison.html"

    def __init__(self, board: Board, options: options.Comparison) -> None:
        super().__init__(board, options)
        self.columns, self.sees_items = [self.column], self.sees_outputs and board.sees_items_of(self.column)
        self.fields = field_names(board.access.benchmark) if board.access.sees_references else []
        if options.by and options.by not in self.fields:
            raise InputError(
                f"There is no item field {options.by!r}. The fields are: {', '.join(self.fields) or 'none'}."
            )

    @cached_property
    def verdict(self) -> PairVerdict:
        return PairVerdict.of(self.board, self.standing, *self.rows)

    @property
    def overall(self) -> dict[str, Any]:
        figures = {key: getattr(self.verdict, key) for key in ("difference", "low", "high", "p", "p_corrected", "n")}
        shortfall = self.verdict.shortfall
        return figures | {
            key: shortfall and getattr(shortfall, key) for key in ("more_items", "more_documents", "more_ratings")
        }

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
    def _counts(self) -> dict[str, int]:
        return {
            "a": int((self._leads > 0).sum()),
            "b": int((self._leads < 0).sum()),
            "tie": int((self._leads == 0).sum()),
        }

    @cached_property
    def examples(self) -> list[list[dict[str, Any]]]:
        """For each system, the items where it wins most."""
        if not self.sees_items:
            return [[], []]
        kind = json.dumps(["examples", *(system.pk for system in self.systems), self.hidden_digest])
        chosen = cached(self.board, kind, [(self.column,)], lambda *_: self._largest_leads())[0]
        items = {
            item.position: item for item in self.board.access.benchmark.items.filter(position__in=chosen[0] + chosen[1])
        }
        references = references_of(self.board.access, list(items.values()))
        outputs = Output.objects.filter(system__in=self.systems, position__in=list(items)).order_by("-sample")
        texts = {(system, at): text for system, at, text in outputs.values_list("system", "position", "text")}

        def example(at: int) -> dict[str, Any]:
            pair = [texts.get((system.pk, at), "") for system in self.systems]
            about = {"number": at + 1, "id": items[at].key, "source": items[at].source}
            about["reference"] = next(iter(references.get(at, {}).values()), None)
            return about | {
                "scores": self._data.per_item[self._data_rows, at].tolist(),
                "outputs": pair,
                "differences": word_differences(*pair),
            }

        return [list(map(example, positions)) for positions in chosen]

    def _largest_leads(self) -> list[list[int]]:
        """For each system, their items' positions. Equal leads go by the items' ids."""
        by_id = self.visible_positions()
        return [
            [int(at) for at in by_id[np.argsort(-leads[by_id], kind="stable")[:_EXAMPLES]] if leads[at] > 0]
            for leads in (self._leads, -self._leads)
        ]

    @property
    def _slicing(self) -> str:
        sourced = self.board.access.benchmark.has_sources
        return self.options.by or f"{'Source' if sourced else 'Mean output'} length, in characters"

    def _slice_labels(self, items: Flags) -> list[str]:
        """Of those items."""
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
        return list(map(str, lengths[items].tolist()))

    @cached_property
    def slices(self) -> list[dict[str, Any]]:
        if not self.sees_items:
            return []
        kind = json.dumps(["slices", self.options.by, *(system.pk for system in self.systems)])
        return list(cached(self.board, kind, [(self.column,)], lambda *_: self._compute_slices())[0])

    def _compute_slices(self) -> list[dict[str, Any]]:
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
            figures = {"a": analysis.adjusted.values[a], "b": analysis.adjusted.values[b]}
            figures |= {"difference": analysis.pairs.differences[a, b], "low": low, "high": high}
            about = {"slice": name, "n": int(shared[chosen].sum())}
            slices.append(about | {key: or_none(figure) for key, figure in figures.items()})
        return slices

    def document(self) -> dict[str, Any]:
        about = {
            "a": self.labels[0],
            "b": self.labels[1],
            "column": self.column.name,
            "signature": self.column.signature,
        }
        details = {"wins": self._counts if self.sees_items else None, "slices": self.slices}
        return about | self.overall | details | {"a_wins_most": self.examples[0], "b_wins_most": self.examples[1]}

    def records(self) -> Iterator[dict[str, Any]]:
        about = {"system_a": self.labels[0], "system_b": self.labels[1]}
        return (
            about | row | {"signature": self.column.signature}
            for row in [{"slice": "all"} | self.overall, *self.slices]
        )

    def findings(self) -> list[str]:
        return self.verdict.sentences()

    def tables(self) -> list[Table]:
        if not self.sees_items:
            return []
        decimals = self.column.decimals
        rows = [
            [
                row["slice"],
                f"{row['n']:,}",
                *(shown(row[side], decimals) for side in "ab"),
                with_interval(row["difference"], row["low"], row["high"], decimals),
            ]
            for row in self.slices
        ]
        tables = [
            Table([self._slicing, "Items", *self.labels, "Difference"], rows, f"{self.column.directed_title} by slice")
        ]
        for label, examples in zip(self.labels, self.examples, strict=True):
            rows = [
                [example["id"], *example["outputs"], *(shown(score, decimals) for score in example["scores"])]
                for example in examples
            ]
            tables.append(
                Table(
                    ["Item", *(f"{label}'s {what}" for what in ("output", "score") for label in self.labels)],
                    rows,
                    f"Where {label} wins most",
                    labels=3,
                )
            )
        return tables

    def notes(self) -> list[str]:
        if not self.sees_items:
            return ["The items behind this comparison are withheld from all but the benchmark's members."]
        notes = []
        if any((counts := self._counts).values()):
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
        by = Control("by", "Split by", self.options.by, [("", "Length"), *zip(self.fields, self.fields, strict=True)])
        return [*super().controls(), self.column_control("column", "Column", self.column), by]

    def context(self) -> dict[str, Any]:
        sides = [
            (
                label,
                [
                    (example, zip(self.labels, example["scores"], example["differences"], strict=True))
                    for example in examples
                ],
            )
            for label, examples in zip(self.labels, self.examples, strict=True)
        ]
        return {"tables": self.tables()[:1], "sides": sides, "decimals": self.column.decimals}


def _split(labels: list[str], most_numbers: int) -> Iterator[tuple[str, Ints]]:
    """Each value is a slice, and the rarest share one. Past `most_numbers`, numbers go into bins of like size."""
    values = in_natural_order(labels)
    place_of = {value: place for place, value in enumerate(values)}
    places = np.array([place_of[label] for label in labels], int)
    known = [value for value in values if value != NO_VALUE]
    if len(known) > most_numbers and all(map(is_number_label, known)):
        has_value = places < len(known)
        cuts = np.quantile(places[has_value], np.arange(1, _BINS) / _BINS, method="lower")
        bins = np.where(has_value, np.searchsorted(cuts, places), _BINS)
        for members in (np.flatnonzero(bins == index) for index in np.unique(bins)):
            ends = dict.fromkeys([values[places[members].min()], values[places[members].max()]])
            yield " to ".join(ends), members
        return
    common = np.sort(np.argsort(-np.bincount(places), kind="stable")[:_MOST_SLICES])
    yield from ((values[place][:100], np.flatnonzero(places == place)) for place in common)
    if len(rest := np.flatnonzero(~np.isin(places, common))):
        yield "(others)", rest
