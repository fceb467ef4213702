"""Further fields for stored items, or corrections of theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metrics.errors import InputError

from . import cells
from .alignment import ItemIndex, demote_segment_numbers
from .key_columns import KeyColumn
from .key_names import is_unnamed
from .mapping import NO_MAPPING, ColumnMapping
from .matching import RowMatcher
from .names import checked_name
from .parsed import Caution
from .roles import read_mapped_table
from .schemas import ITEMS, fields_schema, plain_name
from .table import Table
from .uploads import Budget, open_one_file
from .wording import listed, quoted


@dataclass
class Fields:
    """What a file says of the items."""

    # values[field][position], only where the file has a cell for that item.
    values: dict[str, dict[int, Any]]
    notes: list[str]


def read_fields(
    file: Path,
    ids: Sequence[str],
    *,
    sources: Sequence[str] = (),
    columns: Sequence[KeyColumn] = (),
    stored_names: Sequence[str] = (),
    header: Sequence[str] = (),
    mapping: ColumnMapping = NO_MAPPING,
) -> Fields:
    """Fields for the items with these ids, sources and other columns. `header` is for a file that has none."""
    header = [checked_name(name, "column's name", file.name) for name in header]
    table = read_mapped_table(open_one_file(file, Budget()), fields_schema(stored_names, header), mapping)
    demote_segment_numbers(table, range(len(table.rows)))
    index = ItemIndex(ids, sources=sources, columns=_trusted_columns(table, columns))
    arrangement = RowMatcher(index, table).arrange(range(len(table.rows)), partial=True)

    values = {}
    for name, column in _field_columns(table, stored_names).items():
        values[name] = {
            position: cells.json_value(table, row, column, table.rows[row][column])
            for position, row in enumerate(arrangement)
            if row is not None and column in table.rows[row]
        }
        # The notes would call it ignored.
        table.header.remove(column)
    return Fields(values, table.notes())


def _trusted_columns(table: Table, columns: Sequence[KeyColumn]) -> list[KeyColumn]:
    """A field that the file may be correcting cannot also say whether its rows are the right ones."""
    in_file = set(map(plain_name, table.header))
    if "id" in table.roles:
        # One that tells all the items apart still shows where "id" is a numbering of the file's own.
        return [known for known in columns if known.plain_name not in in_file or known.is_unique]
    if len(table.header) == 1:
        return [known for known in columns if known.plain_name not in in_file]
    return list(columns)


def _field_columns(table: Table, stored_names: Sequence[str]) -> dict[str, str]:
    """Each field's column. `Domain` corrects a stored `domain`, as it would be the same name in any other file."""
    others = [column for column in table.other_columns() if column not in table.key_columns and not is_unnamed(column)]
    reserved = [column for column in others if ITEMS.knows(column) and column not in stored_names]
    if reserved:
        table.remarks.append(
            Caution(f"Ids, sources, keywords and references are no fields. To store {listed(reserved)}, rename it.")
        )
    stored = {plain_name(name): name for name in stored_names}
    found: dict[str, str] = {}
    for column in others:
        if column in reserved:
            continue
        name = column if column in stored_names else stored.get(plain_name(column))
        name = name or checked_name(column, "field's name", table.file)
        if name in found:
            both = f"{quoted(found[name])} and {quoted(column)}"
            raise InputError(f"{table.file}: the columns {both} are both the field {name}. Rename one.")
        found[name] = column
    if not found:
        raise InputError(
            f"{table.file}: there is no field in it, since {listed(table.header)} can only say which item is meant. "
            'Add a column for each field, and give the items\' ids as "id".'
        )
    return found
