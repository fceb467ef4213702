"""Every output's scores and ratings as one table."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import IO, Any, NamedTuple

import numpy as np
from django.core.paginator import Paginator

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.field_values import value_label
from evalhub.benchmarks.item_fields import filled_counts
from evalhub.benchmarks.models import Output
from evalhub.benchmarks.plans import excerpt
from evalhub.common.figures import shown
from evalhub.common.tables import Export, Table, json_text, table_file
from evalhub.common.wording import counted, listed
from evalhub.reports.board import Board
from evalhub.reports.options import outputs as options
from evalhub.reports.paged import PagedOutputs
from evalhub.reports.report import Control, Linked, Record
from metrics.arrays import Floats, Ints

_OUTPUTS_A_PAGE = 50
_OUTPUTS_AT_ONCE = 10_000
_KEYS = ("id", "system", "sample")
_MEAN_SUFFIX = " (mean of samples)"


class _Scores(NamedTuple):
    """One column of the table."""

    name: str
    decimals: int
    # [run, item]. A run is one sample of one system.
    values: Floats
    # Whether all of a system's samples have the same score here, their mean.
    is_mean: bool = False


class _Row(NamedTuple):
    """One output in the table."""

    # That of its item.
    position: int
    # The item's id, the system, the sample, the item's fields, which can be any JSON, and the scores.
    cells: list[Any]


class OutputScores(PagedOutputs[options.OutputScores]):
    """A row for each output that the viewer may see. Its pages go by items."""

    template = "reports/output_scores.html"

    def __init__(self, board: Board, options: options.OutputScores) -> None:
        super().__init__(board, options)
        self.rows = self.visible_rows(options.system)
        self.systems = [board.systems[row] for row in self.rows]
        self.columns = [column for column in board.columns if board.sees_items_of(column)]
        # Each system's first run, and at the end the number of runs.
        self._first_runs = np.cumsum([0, *(len(system.samples) for system in self.systems)])
        self._run_count = max(int(self._first_runs[-1]), 1)
        items_a_page = max(_OUTPUTS_A_PAGE // self._run_count, 1)
        self.page = Paginator(range(board.item_count), items_a_page).get_page(options.page)

    @cached_property
    def _scores(self) -> list[_Scores]:
        if not self.systems:
            return []
        return [scores for column in self.columns for scores in self._scores_of(column)]

    def _scores_of(self, column: Column) -> list[_Scores]:
        """Where a system's samples have only a score together, that goes into a second column."""
        per_item = self.board.item_scores(column, self.rows)
        sampled = [system for system in self.systems if len(system.samples) > 1]
        if not sampled:
            return [_Scores(column.name, column.decimals, per_item)]

        by_sample = self.board.kind.sample_scores(self.board.access.benchmark, column.name, sampled)
        exact = np.full((self._run_count, per_item.shape[1]), np.nan)
        means = exact.copy()
        for place, system in enumerate(self.systems):
            runs = slice(self._first_runs[place], self._first_runs[place + 1])
            if len(system.samples) == 1:
                exact[runs] = per_item[place]
            elif system.pk in by_sample:
                # The board may leave items out.
                exact[runs] = np.where(np.isnan(per_item[place]), np.nan, by_sample[system.pk])
            else:
                means[runs] = per_item[place]
        found = [_Scores(column.name, column.decimals, exact)]
        if not np.isnan(means).all():
            found.append(_Scores(column.name + _MEAN_SUFFIX, column.decimals, means, is_mean=True))
        return found

    @cached_property
    def _fields(self) -> list[str]:
        access = self.board.access
        return list(filled_counts(access.benchmark)) if access.sees_references else []

    @cached_property
    def header(self) -> list[str]:
        """The table's headings. A column keeps its name before a field does, and the keys before both."""
        scores = _without_clashes([each.name for each in self._scores], _KEYS, "column:")
        fields = _without_clashes(self._fields, [*_KEYS, *scores], "field:")
        return [*_KEYS, *fields, *scores]

    @property
    def _field_titles(self) -> list[str]:
        return self.header[len(_KEYS) :][: len(self._fields)]

    def _each_row(self) -> Iterator[_Row]:
        """By item, then by the system's name, then by sample."""
        if not self.systems:
            return
        hidden = np.array([self.board.access.hidden_items(system) for system in self.systems])
        items_at_once = max(_OUTPUTS_AT_ONCE // self._run_count, 1)
        on_page = np.flatnonzero(self.board.chosen_items)[self.page.start_index() - 1 : self.page.end_index()]
        for start in range(0, len(on_page), items_at_once):
            chosen = on_page[start : start + items_at_once].tolist()
            outputs = self._outputs(chosen)
            positions, places, _ = outputs.T
            yield from self._rows_of(chosen, outputs[~hidden[places, positions]])

    def _outputs(self, positions: list[int]) -> Ints:
        """For each output of those items: its position, its system's place and its sample."""
        places = {system.pk: place for place, system in enumerate(self.systems)}
        stored = Output.objects.filter(system__in=places, position__in=positions)
        found = [
            (position, places[system], sample)
            for position, system, sample in stored.values_list("position", "system", "sample")
        ]
        return np.array(sorted(found), np.int64).reshape(-1, 3)

    def _rows_of(self, chosen: list[int], outputs: Ints) -> Iterator[_Row]:
        stored = self.board.access.benchmark.items.filter(position__in=chosen)
        ids = {}
        field_values = {}
        for position, key, fields in stored.values_list("position", "key", "fields"):
            ids[position] = key
            field_values[position] = [_or_missing(fields.get(name)) for name in self._fields]
        labels = [system.label for system in self.systems]
        for (position, place, sample), scores in zip(outputs.tolist(), self._scores_at(outputs), strict=True):
            sample_name = self.systems[place].samples[sample]
            yield _Row(position, [ids[position], labels[place], sample_name, *field_values[position], *scores])

    def _scores_at(self, outputs: Ints) -> list[list[float | None]]:
        """Each output's score in each column, or None."""
        positions, places, samples = outputs.T
        runs = self._first_runs[places] + samples
        values = np.empty((len(outputs), len(self._scores)))
        for index, scores in enumerate(self._scores):
            values[:, index] = scores.values[runs, positions]
        cells = values.astype(object)
        cells[~np.isfinite(values)] = None
        return list(cells.tolist())

    def output_count(self) -> int:
        return len(self.page) * self._run_count

    def each_output(self) -> Iterator[Record]:
        return (dict(zip(self.header, row.cells, strict=True)) for row in self._each_row())

    def records(self) -> Iterator[Record]:
        return self.each_output()

    def export(self) -> Export:
        return Export(self.header, (row.cells for row in self._each_row()), verbatim=set(self._field_titles))

    def open_page(self, format_name: str) -> IO[bytes]:
        if format_name not in ("csv", "xlsx"):
            return super().open_page(format_name)
        export = self.export()
        export.rows = (_with_objects_spelled(row) for row in export.rows)
        return table_file(export, format_name)

    def tables(self) -> list[Table]:
        label_count = len(_KEYS) + len(self._fields)
        rows = []
        for position, row in self._each_row():
            key, system, sample, *fields = row[:label_count]
            texts = ["" if value is None else excerpt(value_label(value)) for value in fields]
            figures = [shown(value, each.decimals) for value, each in zip(row[label_count:], self._scores, strict=True)]
            rows.append([Linked(key, self.item_url(position)), system, sample, *texts, *figures])
        return [Table(self.header, rows, labels=label_count)]

    def findings(self) -> list[str]:
        if not self.systems:
            return ["There are no outputs to show."]
        if not self.page.has_other_pages():
            return []
        items = counted(self.page.paginator.count, "item")
        return [f"These are the outputs for {len(self.page):,} of {items}. A file has them all, with every digit."]

    def notes(self) -> list[str]:
        notes = [
            "Each score is that output's own, and is left empty where there is none. People's is the mean of their "
            "ratings, with no allowance for who gave them, or the percentage of its comparisons that the output won.",
            "A score of the whole corpus, such as BLEU, is not the mean of these.",
        ]
        if means := [each.name.removesuffix(_MEAN_SUFFIX) for each in self._scores if each.is_mean]:
            notes.append(
                f"For a system with several samples, only each item's mean is kept of {listed(means)}. "
                "It stands in a column of its own, on each sample's row."
            )
        return notes

    def controls(self) -> list[Control]:
        return [self.system_control("system", "System", self.options.system, "All")]

    def context(self) -> dict[str, object]:
        return {"page": self.page, "table": self.tables()[0]}


def _or_missing(value: object) -> object:
    return None if value == "" else value


def _with_objects_spelled(row: Sequence[object]) -> list[object]:
    """A field can hold an object, which a spreadsheet's cell can only spell."""
    return [json_text(cell) if isinstance(cell, dict) else cell for cell in row]


def _without_clashes(names: Sequence[str], reserved: Sequence[str], prefix: str) -> list[str]:
    """Only the names that are reserved get the prefix."""
    taken = {*names, *reserved}
    titles = []
    for name in names:
        title = name
        while name in reserved and title in taken:
            title = prefix + title
        taken.add(title)
        titles.append(title)
    return titles
