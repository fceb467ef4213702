"""A column's standing for each value of an item field, and for their macro-average."""

import json
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.field_values import in_natural_order
from evalhub.reports.board import Board
from evalhub.reports.cache import cached
from evalhub.reports.cells import NewDocuments, Standing, StoredStanding, Test
from evalhub.reports.conclusions import Conclusions, as_by_wilcoxon, ranking_of, standing_of
from evalhub.reports.selection import labels_of
from metrics.arrays import Flags, Ints
from metrics.errors import InputError
from metrics.stats.analysis import analyse_macro_average
from metrics.stats.intervals import apparent_ends

MOST_SLICES = 200


@dataclass
class SlicedColumn:
    """One column's standings on the slices."""

    # By the field's value.
    slices: dict[str, Standing]
    macro: Standing
    # The values whose slices the macro-average is of. One item has no variance, so its slice is left out.
    averaged: list[str]


@dataclass
class Slices:
    """A leaderboard's columns, split by one item field."""

    field: str
    # For each of the field's values, in order.
    item_counts: dict[str, int]
    columns: list[SlicedColumn]


class _StoredSlices(TypedDict):
    # In the order of the field's values.
    slices: list[StoredStanding]
    macro: StoredStanding
    averaged: list[str]


def slices_of(board: Board, columns: list[Column], field: str, test: Test) -> Slices:
    """Each slice is analysed by itself, as `where` would give it."""
    labels = np.array(labels_of(board.access, field), object)
    values = in_natural_order(labels[board.chosen_items])
    if len(values) > MOST_SLICES:
        raise InputError(f"{field} has {len(values):,} values. A leaderboard can have up to {MOST_SLICES} slices.")
    members = {value: (labels == value) & board.chosen_items for value in values}

    def compute(column: Column) -> _StoredSlices:
        found = _sliced(board, column, members, test)
        slices = [standing.stored() for standing in found.slices.values()]
        return {"slices": slices, "macro": found.macro.stored(), "averaged": found.averaged}

    def restored(column: Column, part: _StoredSlices) -> SlicedColumn:
        slices = {value: Standing.restored(column, own) for value, own in zip(values, part["slices"], strict=True)}
        return SlicedColumn(slices, Standing.restored(column, part["macro"]), part["averaged"])

    parts = cached(board, json.dumps(["by", field, test]), [(column,) for column in columns], compute)
    item_counts = {value: int(chosen.sum()) for value, chosen in members.items()}
    sliced_columns = [restored(column, part) for column, part in zip(columns, parts, strict=True)]
    return Slices(field, item_counts, sliced_columns)


def _sliced(board: Board, column: Column, members: dict[str, Flags], test: Test) -> SlicedColumn:
    whole = board.conclusions(column)
    parts = {value: board.slice_conclusions(column, whole.data, chosen) for value, chosen in members.items()}
    slices = {value: part.standing() for value, part in parts.items()}
    averaged = [value for value, part in parts.items() if part.data.covered.any(axis=0).sum() > 1]
    if averaged:
        macro = _macro(
            whole, [parts[value] for value in averaged], [members[value] for value in averaged], board.documents
        )
    else:
        # The standing on no items gives every system an empty cell.
        macro = Conclusions(column, whole.data.on_items(np.zeros_like(board.chosen_items)), None, None).standing()
    if test == "wilcoxon":
        slices = {value: as_by_wilcoxon(slices[value], part.wilcoxon()) for value, part in parts.items()}
        macro = _macro_by_wilcoxon(whole, macro, [members[value] for value in averaged])
    return SlicedColumn(slices, macro, averaged)


def _macro(whole: Conclusions, parts: list[Conclusions], members: list[Flags], documents: Ints | None) -> Standing:
    """From the slices' own analyses, and so for new documents only if all of those are."""
    item_count = len(members[0])
    # Documents are numbered first, and the items of slices that go by item after them.
    units: list[Ints] = []
    for part, chosen in zip(parts, members, strict=True):
        if documents is not None and part.by_document:
            units.append(np.unique(documents[chosen]))
        else:
            units.append(item_count + np.flatnonzero(chosen))
    ends = apparent_ends(whole.data.statistics, whole.column.ends)
    analysis = analyse_macro_average([part.analysis for part in parts], units, ends)
    standing = standing_of(whole.column, analysis, ranking_of(whole.column, analysis))
    for cell in standing.cells:
        if cell.n and not cell.rank and whole.column.higher_is_better is not None:
            cell.no_rank = "it has no rank in some slice"
    if documents is not None and any(part.documents is not None for part in parts):
        count = len(np.unique(documents[np.any(members, axis=0) & whole.data.covered.any(axis=0)]))
        if all(part.by_document or part.documents is None for part in parts):
            standing.documents = count
        else:
            standing.new_documents = NewDocuments.untested(count)
    return standing


def _macro_by_wilcoxon(whole: Conclusions, macro: Standing, members: list[Flags]) -> Standing:
    if not members:
        return as_by_wilcoxon(macro, None)
    in_all_slices = np.array([cell.value is not None for cell in macro.cells])
    data = whole.data.on_items(np.any(members, axis=0))
    data.per_item[~in_all_slices] = np.nan
    domains: Ints = np.argmax(members, axis=0)
    return as_by_wilcoxon(macro, Conclusions(whole.column, data, None, None).wilcoxon(domains))
