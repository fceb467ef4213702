"""Finding single outputs by their text, their score or their item's fields."""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress, islice
from typing import Any, TypedDict

import numpy as np
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet

from evalhub.benchmarks.field_values import MOST_LISTED_VALUES, field_labels, in_natural_order
from evalhub.benchmarks.models import Output
from evalhub.benchmarks.plans import excerpt
from evalhub.common.figures import shown
from evalhub.common.tables import Export, Table
from evalhub.common.wording import counted, listed
from evalhub.readers.key_columns import key_text
from evalhub.reports.board import Board
from evalhub.reports.options import outputs as options
from evalhub.reports.paged import WITHHELD, PageDocument, PagedOutputs
from evalhub.reports.report import Control, Linked, Record, plain_choices
from evalhub.reports.selection import require_field
from evalhub.reports.text_search import containing, have_ngram
from metrics.arrays import Flags, Ints
from metrics.errors import InputError
from metrics.stats.floats import or_none

_PER_PAGE = 50
_OUTPUTS_AT_ONCE = 500
_TEXTS_AT_ONCE = 10_000
_RECORD_KEYS = ["number", "id", "system", "score", "output", "signature", "sample"]


class FoundOutput(TypedDict):
    """An output that matches, with its item's number and id."""

    number: int
    id: str
    system: str
    score: float | None
    output: str
    sample: str


class Search(PagedOutputs[options.Search]):
    """One row for each system and item that match, with the first sample that does."""

    template = "reports/search.html"

    def __init__(self, board: Board, options: options.Search) -> None:
        super().__init__(board, options)
        self.rows = self.visible_rows(options.system)
        self.systems = [board.systems[row] for row in self.rows]
        self.columns = [board.column(options.column)] if options.column else []
        self.fields = board.visible_fields()
        self._check_options()
        # Both are [system, item].
        self.kept = self._matching()
        if self.columns:
            self.scores = board.item_scores(self.columns[0], self.rows)
        else:
            self.scores = np.broadcast_to(np.nan, self.kept.shape)
        if options.least is not None:
            self.kept &= self.scores >= options.least
        if options.most is not None:
            self.kept &= self.scores <= options.most
        self.total = int(self.kept.sum())
        self.page = Paginator(range(self.total), _PER_PAGE).get_page(options.page)

    def _check_options(self) -> None:
        given = self.options
        if not self.board.sees_items_of(*self.columns):
            raise InputError(WITHHELD)
        if given.field:
            require_field(given.field, self.fields)
        elif given.value:
            raise InputError("Choose the field that must have this value.")
        needs_scores = given.least is not None or given.most is not None or given.order != "item"
        if needs_scores and not self.columns:
            raise InputError("Choose a column to filter or sort by.")

    def _cells(self) -> Ints:
        """Those of the page, in order. A cell's number is its item's position times the systems, plus its row."""
        cells = np.flatnonzero(self.kept.T)
        end = self.page.end_index()
        if self.options.order != "item" and end:
            sign = 1 if self.options.order == "lowest" else -1
            values = np.nan_to_num(sign * self.scores.T[self.kept.T], nan=np.inf)
            # Only what can be on this page or before it is sorted.
            early = np.flatnonzero(values <= np.partition(values, end - 1)[end - 1])
            cells = cells[early[values[early].argsort(kind="stable")]]
        return cells[max(self.page.start_index() - 1, 0) : end]

    def each_output(self) -> Iterator[FoundOutput]:
        cells = self._cells()
        for start in range(0, len(cells), _OUTPUTS_AT_ONCE):
            some = cells[start : start + _OUTPUTS_AT_ONCE].tolist()
            yield from self._outputs([divmod(cell, len(self.systems)) for cell in some])

    def _with_text(self, outputs: QuerySet[Output], *keys: str) -> Iterator[tuple[Any, ...]]:
        """Those keys of the outputs that hold the piece and the n-gram that were asked for."""
        outputs = outputs.filter(containing("text", self.options.q))
        if not self.options.ngram:
            yield from outputs.values_list(*keys)
            return
        stored = outputs.values_list("text", *keys).iterator(_TEXTS_AT_ONCE)
        while some := list(islice(stored, _TEXTS_AT_ONCE)):
            found = have_ngram([row[0] for row in some], self.options.ngram)
            yield from (row[1:] for row in compress(some, found))

    def _matching(self) -> Flags:
        """For each [system, item], whether it passes every filter but those on scores."""
        benchmark = self.board.access.benchmark
        places = {system.pk: at for at, system in enumerate(self.systems)}
        kept = np.zeros((len(places), benchmark.item_count), bool)
        whole = []
        if not (self.options.q or self.options.ngram):
            whole = [system.pk for system in self.systems if system.items_covered == benchmark.item_count]
        kept[[places[pk] for pk in whole]] = True
        others = Output.objects.filter(system__in=places.keys() - whole)
        for system, position in self._with_text(others, "system", "position"):
            kept[places[system], position] = True
        for place, searched in enumerate(self.systems):
            kept[place] &= self.board.chosen_items & ~self.board.access.hidden_items(searched)
        if self.options.value:
            kept &= np.array([label == self._value for label in self._labels])
        return kept

    @cached_property
    def _labels(self) -> list[str]:
        """Each item's, in the chosen field."""
        return field_labels(self.board.access.benchmark, self.options.field)

    @cached_property
    def _values(self) -> list[str]:
        return in_natural_order(self._labels)

    @cached_property
    def _value(self) -> str:
        """The field's value that is meant. A typed one may differ from it in case, or spell 7 as 7.0."""
        typed = self.options.value.strip()
        if typed in self._values:
            return typed
        alike = [value for value in self._values if key_text(value).casefold() == key_text(typed).casefold()]
        return alike[0] if len(alike) == 1 else typed

    def _outputs(self, cells: list[tuple[int, int]]) -> Iterator[FoundOutput]:
        """Of each (position, row), the first sample that matches."""
        positions_by_system: dict[int, list[int]] = {}
        for at, row in cells:
            positions_by_system.setdefault(self.systems[row].pk, []).append(at)
        wanted = [Q(system=system, position__in=positions) for system, positions in positions_by_system.items()]
        outputs = Output.objects.filter(Q(*wanted, _connector=Q.OR)).order_by("-sample")
        stored = self._with_text(outputs, "system", "position", "sample", "text")
        firsts = {(system, at): (sample, text) for system, at, sample, text in stored}
        items = self.board.access.benchmark.items.filter(position__in={at for at, _ in cells})
        ids = dict(items.values_list("position", "key"))
        for at, row in cells:
            system = self.systems[row]
            sample, text = firsts[system.pk, at]
            yield {
                "number": at + 1,
                "id": ids[at],
                "system": system.label,
                "score": or_none(self.scores[row, at]),
                "output": text,
                "sample": system.samples[sample],
            }

    def about(self) -> PageDocument:
        return {"total": self.total, **super().about()}

    def records(self) -> Iterator[Record]:
        signature = self.columns[0].signature if self.columns else None
        return ({**found, "signature": signature} for found in self.each_output())

    def output_count(self) -> int:
        return len(self.page)

    def export(self) -> Export:
        rows = ([record[key] for key in _RECORD_KEYS] for record in self.records())
        return Export(_RECORD_KEYS, rows, verbatim=["output"])

    def tables(self) -> list[Table]:
        rows = [
            [
                Linked(found["id"], self.item_url(found["number"] - 1)),
                found["system"],
                found["output"],
                *(shown(found["score"], column.decimals) for column in self.columns),
            ]
            for found in self.each_output()
        ]
        return [
            Table(["Item", "System", "Output", *(column.directed_title for column in self.columns)], rows, labels=3)
        ]

    def findings(self) -> list[str]:
        pages = self.page.paginator
        found = f"Found {counted(pages.count, 'output')}."
        if pages.num_pages > 1:
            found += f" This is page {self.page.number:,} of {pages.num_pages:,}."
        if self.options.value and self._value not in self._values:
            values = listed([excerpt(value) for value in self._values])
            return [found, f"No item has {self._value!r} as its {self.options.field}. The values are: {values}."]
        return [found]

    def controls(self) -> list[Control]:
        given = self.options
        columns = [(column.name, column.title) for column in self.board.columns if self.board.sees_items_of(column)]
        controls = [
            Control("q", "Output holds", given.q),
            self.system_control("system", "System", given.system, "All"),
            Control("column", "Column", given.column, [("", "None"), *columns]),
        ]
        if given.ngram:
            controls.insert(1, Control("ngram", "And these words in a row", given.ngram))
        if self.columns:
            orders = [(order, f"{order.capitalize()} first") for order in ("lowest", "highest")]
            controls += [
                Control("least", "At least", given.least),
                Control("most", "At most", given.most),
                Control("order", "Order", given.order, [("item", "By item"), *orders]),
            ]
        if self.fields:
            fields = [("", "Any"), *plain_choices(self.fields)]
            controls.append(Control("field", "Field", given.field, fields))
        if given.field:
            controls.append(self._value_control())
        return controls

    def _value_control(self) -> Control:
        """A list of the field's values, unless they are too many."""
        if len(self._values) > MOST_LISTED_VALUES:
            return Control("value", "is", self.options.value)
        chosen = self._value if self.options.value else ""
        # A value that was chosen for another field stays in view, since it is why nothing is found.
        values = dict.fromkeys(value for value in [*self._values, chosen] if value)
        return Control("value", "is", chosen, [("", "Any"), *((value, excerpt(value)) for value in values)])

    def context(self) -> dict[str, object]:
        return {"page": self.page, "rows": self.tables()[0].rows}
