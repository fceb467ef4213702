"""Columns that may say which item a row belongs to, in a form in which two files' columns can be compared."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, Self

from . import cells, limits
from .key_names import Meaning, meaning_of
from .parsed import Items
from .schemas import plain_name
from .spellings import squeezed
from .table import NotText, Number, Table
from .wording import quoted

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
# So many different values, or texts this long on average, are not the same in two files by chance.
_MANY_VALUES = 10
_LONG_TEXT = 12
_MOST_PARTS = 50
# No file has a billion rows, and int() refuses very long numbers.
MOST_ROW_DIGITS = 9
_PADDING = re.compile(r"(?<!\d)0+(?=\d)")
_PUNCTUATION = re.compile(r"[\W_]+")


def without_decimals(text: str) -> str:
    """A column of whole numbers that has been through pandas or a spreadsheet may spell 81 as 81.0."""
    match = _WHOLE_NUMBER.fullmatch(text) if text.endswith("0") else None
    return match[1] if match else text


def key_text(cell: Any, depth: int = 0) -> str:
    """One spelling for a value, whichever format it came in. A missing value is ""."""
    if isinstance(cell, Number) and not cell.lstrip("-").isdigit():
        cell = float(cell)
    if isinstance(cell, str):
        if cell.startswith("[") and len(cell) <= limits.MAX_TEXT_CHARACTERS and cells.looks_like_list(cell):
            parts = cells.parse_list(cell.strip())
            return cell if parts is None else key_text(parts, depth + 1)
        return without_decimals(unicodedata.normalize("NFC", cell.strip().replace("\r\n", "\n")))
    if cells.is_null(cell) or depth > limits.MAX_NESTING:
        return ""
    if isinstance(cell, NotText):
        return cell.spelling
    if isinstance(cell, dict):
        cell = [[name, cell[name]] for name in sorted(cell)]
    if isinstance(cell, list):
        texts = (key_text(part, depth + 1) for part in cell)
        return ", ".join(text for text in texts if text)
    return without_decimals(str(cell))


def _loose(value: str) -> str:
    if _NUMBER.fullmatch(value) and not value.isdecimal():
        return value
    return _PUNCTUATION.sub("", squeezed(_PADDING.sub("", value)))


def _as_object(cell: Any) -> dict[Any, Any]:
    """A flat table spells an object as JSON, or as Python prints it. Any other cell gives an empty one."""
    if isinstance(cell, str) and cell.startswith("{") and len(cell) <= limits.MAX_TEXT_CHARACTERS:
        cell = cells.parse_literal(cell)
    return cell if isinstance(cell, dict) else {}


def counts_rows(values: Iterable[str]) -> bool:
    """Whether the values are 0, 1, 2... or 1, 2, 3..., which says no more than the rows' order does."""
    remaining = iter(values)
    first = next(remaining, "")
    return first in ("0", "1") and all(value == str(number) for number, value in enumerate(remaining, int(first) + 1))


class Origin(Enum):
    """Where a column comes from."""

    FILE = auto()
    ITEM_IDS = auto()
    ITEMS = auto()
    # The numbers of the items' rows, which no file holds.
    ROW_NUMBERS = auto()
    # The items lack the column, but an earlier file or system of the same upload has it.
    MATCHED_BY_KEY = auto()
    MATCHED_BY_ORDER = auto()


@dataclass(eq=False)
class KeyColumn:
    """A value for each item, or for each row of one system. The values are loaded only when they are needed."""

    name: str
    meaning: Meaning
    # Enough to rule out most pairs of columns without loading them.
    first_cell: Any
    load: Callable[[], Iterable[Any]]
    origin: Origin = Origin.ITEMS
    # For messages: the file or system that has the column, if the items do not.
    holder: str = ""
    # Of a part of an object: its own name, without the path.
    key: str = ""
    # Of a loosened column: the one with the values as they are written.
    exact: "KeyColumn | None" = None

    @classmethod
    def of(cls, name: str, values: Sequence[Any], origin: Origin = Origin.ITEMS, holder: str = "") -> Self:
        """A column whose values are at hand, with the meaning that its name suggests."""
        return cls(name, meaning_of(name), values[0], lambda: values, origin, holder)

    @property
    def label(self) -> str:
        """The name as a message gives it."""
        return quoted(self.name)

    @property
    def is_borrowed(self) -> bool:
        """Whether it comes from an earlier file or system of the upload, and not from the items."""
        return self.origin in (Origin.MATCHED_BY_KEY, Origin.MATCHED_BY_ORDER)

    @cached_property
    def plain_name(self) -> str:
        """The name, or the last key of a path, without case and separators."""
        return plain_name(self.key or self.name)

    @property
    def with_parts(self) -> list["KeyColumn"]:
        """This column and, if it holds objects, one for each of their keys, such as "meta.question_id"."""
        # Not cached: a column that held itself would keep its values in memory until the next full collection.
        return [self, *self._parts]

    @cached_property
    def _parts(self) -> list["KeyColumn"]:
        columns = [self]
        # The list grows as it is walked, which reaches the parts of parts.
        for column in columns:
            keys = islice(_as_object(column.first_cell), max(_MOST_PARTS - len(columns), 0))
            columns += [column._part(key) for key in keys]
        return columns[1:]

    def _part(self, key: Any) -> "KeyColumn":
        def load() -> list[Any]:
            return [_as_object(cell).get(key) for cell in self.load()]

        name = str(key)
        first = _as_object(self.first_cell)[key]
        return KeyColumn(f"{self.name}.{name}", meaning_of(name), first, load, self.origin, self.holder, name)

    @cached_property
    def loosened(self) -> "KeyColumn":
        """For comparing values that another tool has lower-cased, tokenised or padded with zeros."""
        first = _loose(self.first_value)
        return replace(self, first_cell=first, load=lambda: map(_loose, self.values), exact=self)

    def spelling(self, at: int) -> str:
        """A value as a message gives it."""
        return (self.exact or self).values[at]

    @cached_property
    def first_value(self) -> str:
        """The first of `values`, which loads nothing."""
        return self._value(self.first_cell)

    @cached_property
    def values(self) -> list[str]:
        """Every cell as `key_text` spells it."""
        return list(map(self._value, self.load()))

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each value occurs."""
        return Counter(self.values)

    @cached_property
    def counts_rows(self) -> bool:
        """Whether the values only number the rows in their order."""
        return self.first_value in ("0", "1") and counts_rows(self.values)

    @property
    def is_unique(self) -> bool:
        """Whether no value occurs twice."""
        return len(self.counts) == len(self.values)

    @property
    def is_varied(self) -> bool:
        """Whether there are over half as many different values as rows."""
        return len(self.counts) > len(self.values) / 2

    @property
    def starts_with_number(self) -> bool:
        """Whether the first value is a number, which loads nothing."""
        return _NUMBER.fullmatch(self.first_value) is not None

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every value that is not empty is a number."""
        return all(_NUMBER.fullmatch(value) for value in self.counts if value)

    @cached_property
    def holds_small_numbers(self) -> bool:
        """Whole numbers up to the number of rows. Any ranking or numbering of the rows has those."""
        most = len(self.values)
        return all(value.isdecimal() and len(value) <= MOST_ROW_DIGITS and int(value) <= most for value in self.counts)

    @cached_property
    def is_distinctive(self) -> bool:
        """Whether another column could hardly hold the same values by chance."""
        if not self.is_varied or self.holds_small_numbers:
            return False
        if len(self.counts) >= _MANY_VALUES:
            return True
        return not self.is_numeric and sum(map(len, self.counts)) >= _LONG_TEXT * len(self.counts)

    def is_within(self, other: "KeyColumn") -> bool:
        """Whether `other` has each of these values at least as often."""
        return all(other.counts[value] >= count for value, count in self.counts.items())

    def overlap(self, other: "KeyColumn") -> int:
        """How many of these cells hold one of the values of `other`."""
        return sum(count for value, count in self.counts.items() if value and value in other.counts)

    def _value(self, cell: Any) -> str:
        text = key_text(cell)
        return ", ".join(word.strip() for word in text.split(",")) if self.meaning is Meaning.KEYWORDS else text


def usual_names(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """The columns that most rows have. In JSON, each row can have keys of its own."""
    uses = Counter(chain.from_iterable(rows))
    return [name for name, count in uses.items() if count >= len(rows) / 2]


def possible_keys(table: Table) -> list[str]:
    """The columns, other than the id, that describe a row's item."""
    names = [*table.roles.get("source", []), *table.roles.get("keywords", []), *table.other_columns()]
    usual = set(usual_names(table.rows)) if names else set()
    return [name for name in names if name in usual]


def column_of(table: Table, name: str, rows: Sequence[int]) -> KeyColumn:
    """These rows of a table's column, which are loaded when they are needed."""

    def load() -> list[Any]:
        return [table.rows[row].get(name) for row in rows]

    return KeyColumn(name, meaning_of(name), table.rows[rows[0]].get(name), load, Origin.FILE)


def copied_column(table: Table, name: str, rows: Sequence[int], origin: Origin, holder: str) -> KeyColumn:
    """A column that outlives its table, which can then be freed."""
    return KeyColumn.of(name, [table.rows[row].get(name) for row in rows], origin, holder)


def defining_columns(table: Table, rows: Sequence[int], origin: Origin) -> list[KeyColumn]:
    """The columns of the rows that define the items."""
    return [copied_column(table, name, rows, origin, table.file) for name in possible_keys(table)]


def reference_columns(
    set_names: Sequence[str], first: Sequence[str], load: Callable[[], Sequence[Sequence[str]]]
) -> list[KeyColumn]:
    """Each set, and all of them as a list. `first` holds the first item's references, and `load` gives every item's."""

    def load_set(index: int) -> list[str]:
        return [texts[index] for texts in load()]

    columns = [
        KeyColumn(name, Meaning.REFERENCE, first[index], partial(load_set, index))
        for index, name in enumerate(set_names)
    ]
    if len(set_names) > 1:
        columns.append(KeyColumn("references", Meaning.REFERENCE, first, load))
    return columns


def item_columns(items: Items) -> list[KeyColumn]:
    """All that can identify these items, besides their ids and sources."""

    def load_field(name: str) -> list[Any]:
        return [fields.get(name) for fields in items.fields]

    references = items.references
    columns = [
        KeyColumn(name, meaning_of(name), items.fields[0].get(name), partial(load_field, name))
        for name in usual_names(items.fields)
    ]
    if any(items.keywords):
        columns.append(KeyColumn.of("keywords", items.keywords))
    return columns + reference_columns(references.set_names, references.texts[0], lambda: references.texts)
