"""A report on one benchmark, and how one is built from a request's or a command's values."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse
from django.utils.module_loading import import_string
from pydantic import ValidationError

from evalhub.benchmarks.columns import Column
from evalhub.common.wording import counted
from evalhub.reports.board import Board, final_split
from evalhub.reports.field_controls import listed_conditions, where_controls
from evalhub.reports.options import REPORTS
from evalhub.reports.options.base import OneColumn, Options, WithConclusions
from evalhub.reports.report import Control, Report, plain_choices
from evalhub.reports.selection import Condition, in_plain_words, parse_conditions
from metrics.errors import InputError

OptionsT = TypeVar("OptionsT", bound=Options)
# Those that say which items a report is on, and what it is to hold for.
SCOPE_OPTIONS = ("split", "where", "documents")
_DOCUMENT_CHOICES = [("", "Automatic"), ("these", "These documents"), ("new", "New documents")]


class BoardReport(Report, Generic[OptionsT]):
    """A report on one benchmark. Its board already has only the items that the options ask for."""

    # The columns that it rests on, which give its signatures and caveats.
    columns: Sequence[Column] = ()

    def __init__(self, board: Board, options: OptionsT) -> None:
        self.board = board
        self.options = options

    def signatures(self) -> dict[str, str]:
        return {column.name: column.signature for column in self.columns}

    def footnotes(self) -> list[str]:
        caveats = [column.caveat for column in self.columns if column.caveat]
        return [*self.notes_on_items(), *caveats, *self.notes()]

    def notes_on_items(self) -> list[str]:
        """Which items the figures are on, unless that goes without saying."""
        board = self.board
        items = counted(board.item_count, "item" if board.split == "all" else f"{board.split} item")
        if board.where:
            sentence = f"This is on the {items} whose {in_plain_words(board.where)}."
        elif board.split != "all":
            sentence = f"These scores are on the {items} alone."
        elif board.access.benchmark.private_items:
            sentence = "These scores are on the public and the private items together."
        else:
            return []
        if board.split != "all" and board.has_ratings:
            sentence += f" {board.why_no_ratings}"
        return [sentence]

    def all_controls(self) -> list[Control]:
        board = self.board
        controls = self.controls() + where_controls(self.listed_conditions, board.where)
        if isinstance(self.options, OneColumn) and board.splits:
            controls.append(Control("split", "Items", board.split, plain_choices(board.splits)))
        if isinstance(self.options, WithConclusions) and board.access.benchmark.document_field:
            controls.append(Control("documents", "To hold for", board.scope or "", _DOCUMENT_CHOICES))
        return controls

    @cached_property
    def listed_conditions(self) -> list[Condition]:
        """The values of item fields that its page offers to select by."""
        return listed_conditions(self.board.access)

    def scope_query(self, **further: str) -> str:
        """The query of a link to another report, which is to be on the same items."""
        kept = self.options.model_dump(include=set(SCOPE_OPTIONS), exclude_none=True)
        return urlencode(further | kept, doseq=True)

    @cached_property
    def _items_url(self) -> str:
        return reverse("items", args=[self.board.access.benchmark.name])

    def item_url(self, position: int) -> str:
        """The page of the item at a position, which counts from 0."""
        return f"{self._items_url}{position + 1}/"

    def column_control(self, name: str, label: str, chosen: Column, among: Sequence[Column] | None = None) -> Control:
        """A list of the board's columns, or of those `among` which one may choose."""
        choices = [(column.name, column.title) for column in among or self.board.columns]
        return Control(name, label, chosen.name, choices)

    def criterion_control(self, chosen: Column) -> Control:
        """A list of the criteria that people judged."""
        choices = [(column.criterion, column.title) for column in self.board.human_columns]
        return Control("criterion", "Criterion", chosen.criterion, choices)

    def system_control(self, name: str, label: str, chosen: str, blank: str = "") -> Control:
        """A list of the systems. With `blank` as its text, one can also choose none."""
        choices = plain_choices(sorted(self.board.labels, key=str.casefold))
        if blank:
            choices.insert(0, ("", blank))
        return Control(name, label, chosen, choices)


def parse_options(options_type: type[OptionsT], values: Mapping[str, Any]) -> OptionsT:
    """From a request's or a command's raw values, of which the empty ones count as not given."""
    given = {key: value for key, value in values.items() if value not in ("", None)}
    conditions = values.getlist("where") if isinstance(values, QueryDict) else given.get("where", [])
    given["where"] = [condition for condition in conditions if condition]
    try:
        return options_type.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg']}.") from None


def _board_for(options: Options, usual: Board) -> Board:
    """On the items that the options ask for. `usual` is kept if it is that board already."""
    access = usual.access
    where = parse_conditions(access, options.where)
    split = None
    if isinstance(options, OneColumn):
        split = options.split or final_split(access)
    scope = options.documents if isinstance(options, WithConclusions) else None
    if split in (None, usual.split) and not where and not scope:
        return usual
    board = Board(access, split, where, scope)
    if where and not board.item_count:
        raise InputError(f"There is no item here whose {in_plain_words(where)}.")
    return board


def build_report(name: str, board: Board, values: Mapping[str, Any]) -> BoardReport[Any]:
    """The report that `REPORTS` has under this name, with its options taken from a user's raw values."""
    entry = REPORTS[name]
    options = parse_options(entry.options, values)
    report_class: type[BoardReport[Any]] = import_string(entry.report_class)
    return report_class(_board_for(options, board), options)
