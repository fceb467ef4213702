"""Which item each rating, preference or score is for. Unlike outputs, such rows repeat an item or leave it out."""

from collections.abc import Sequence

from metrics.errors import InputError

from .alignment import ItemIndex
from .key_columns import KeyColumn, Origin, column_of, counts_rows, possible_keys
from .key_names import Meaning
from .links import Link, find_links, overrules_ids
from .schemas import plain_name
from .table import Table
from .wording import quoted


def find_items(index: ItemIndex, table: Table, ids: list[str]) -> list[int | None]:
    """The position of each row's item, and None for an empty id. No other column may put a row elsewhere."""
    positions = look_up_items(index, table, ids)
    rows = [row for row, position in enumerate(positions) if position is not None]
    if not rows:
        return positions
    ids_count_rows = counts_rows(dict.fromkeys(ids[row] for row in rows))
    for name in possible_keys(table):
        for column in column_of(table, name, rows).with_parts:
            for link in _links_against_ids(index, column, ids_count_rows):
                _check(index, table, rows, positions, column, link)
    return positions


def look_up_items(index: ItemIndex, table: Table, ids: list[str]) -> list[int | None]:
    """A column such as "question_id" means the items' field of that name, if they have one."""
    name = plain_name(table.column("id")) if "id" in table.roles else None
    field = next((known for known in index.columns if known.origin is Origin.ITEMS and known.plain_name == name), None)
    if not field:
        return index.look_up(table, ids)
    if not field.is_unique:
        raise InputError(
            f"{table.file}: several items of {index.origin} have the same {field.label}, so it does not tell them "
            'apart. Give the items\' ids in an "id" column.'
        )
    return ItemIndex(field.values, f"the items' {field.label}").look_up(table, ids)


def _links_against_ids(index: ItemIndex, column: KeyColumn, ids_count_rows: bool) -> list[Link]:
    if column.meaning is Meaning.RESULT:
        return []
    values = [value for value in column.counts if value]
    if not values:
        return []
    # With each value once, it can be compared as a column of outputs would be.
    distinct = KeyColumn(column.name, column.meaning, values[0], lambda: values, Origin.FILE, key=column.key)
    links = find_links([distinct], index.columns, len(index.ids), len(values))
    return [link for link in links if _is_firm(link, ids_count_rows)]


def _is_firm(link: Link, ids_count_rows: bool) -> bool:
    if link.column.overlap(link.known) <= len(link.column.values) / 2:
        # Such as a "target" with the outputs, a few of which equal a reference.
        return False
    is_named_id = link.is_by_name and link.known.meaning is Meaning.ID and link.known.is_varied
    return is_named_id or overrules_ids(link, ids_count_rows)


def _check(
    index: ItemIndex, table: Table, rows: Sequence[int], positions: Sequence[int | None], column: KeyColumn, link: Link
) -> None:
    known = link.known
    values = column.loosened.values if known.exact else column.values
    for at, (row, value) in enumerate(zip(rows, values, strict=True)):
        position = positions[row]
        assert position is not None
        if value and value != known.values[position] and value in known.counts:
            raise table.refusal(
                row,
                f"{column.label} is {quoted(column.values[at])}, but by {quoted(table.column('id'))} the row belongs "
                f"to the item {quoted(index.ids[position])}, whose {known.label} in {index.origin} is "
                f"{quoted(known.spelling(position))}. The columns disagree. Give the items' own ids, or remove "
                f"{column.label} if it means something else.",
            )
