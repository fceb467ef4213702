"""Which item each rating, preference or score is for. Unlike outputs, such rows repeat an item or leave it out."""

from collections import defaultdict
from collections.abc import Sequence

from evalhub.common.controls import control
from metrics.errors import InputError

from .alignment import ItemIndex
from .key_columns import KeyColumn, Origin, column_of, counts_rows, key_text, possible_keys
from .key_names import Meaning, meaning_of
from .links import Link, Trust, find_links, overrules_ids
from .names import names
from .schemas import plain_name
from .table import Table
from .wording import quoted

# A column that a known format adds, where its ids may count from 0.
ID_PLUS_ONE = "itemId+1"


def find_rated_items(index: ItemIndex, table: Table) -> list[int | None]:
    """The position of each row's item. Without an id, a key that the items have too will do, or else their source."""
    if sources := _settle_key(index, table):
        return _look_up_sources(table, sources)
    return find_items(index, table, names(table, "id"))


def check_rated_items(index: ItemIndex, table: Table) -> None:
    """Refuse an unknown id or source among a file's first rows."""
    if sources := _settle_key(index, table):
        _look_up_sources(table, sources)
    else:
        look_up_items(index, table, names(table, "id"))


def _settle_key(index: ItemIndex, table: Table) -> KeyColumn | None:
    """Give the role of id to a shared key if no column has it. Returns the items' sources, if they are the key."""
    if "id" not in table.roles and (key := _shared_key(index, table)):
        table.roles["id"] = [key]
    sources = _items_column(index, "source")
    if sources and meaning_of(table.column("id")) is Meaning.SOURCE and not _field_of_id(index, table):
        return sources
    return None


def _items_column(index: ItemIndex, name: str) -> KeyColumn | None:
    own_columns = (known for known in index.columns if known.origin is Origin.ITEMS)
    return next((known for known in own_columns if known.plain_name == plain_name(name)), None)


def _field_of_id(index: ItemIndex, table: Table) -> KeyColumn | None:
    """A column such as "question_id" means the items' field of that name, if they have one."""
    field = _items_column(index, table.column("id")) if "id" in table.roles else None
    return None if field is None or field.meaning is Meaning.SOURCE else field


def _shared_key(index: ItemIndex, table: Table) -> str | None:
    for column in table.other_columns():
        field = _items_column(index, column)
        if field and field.meaning is Meaning.ID and field.is_unique:
            return column
    sources = _items_column(index, "source")
    for column in table.other_columns():
        is_named_source = meaning_of(column) is Meaning.SOURCE
        if sources and is_named_source and any(key_text(cell) in sources.counts for cell in table.cells(column)):
            return column
    return None


def _look_up_sources(table: Table, sources: KeyColumn) -> list[int | None]:
    items_by_source = defaultdict(list)
    for position, source in enumerate(sources.values):
        items_by_source[source].append(position)
    positions: list[int | None] = []
    for row, cell in enumerate(table.cells(table.column("id"))):
        source = key_text(cell)
        items = items_by_source.get(source, []) if source else []
        if len(items) != 1:
            problem = "several items have" if items else "no item has"
            raise table.refusal(row, f'{problem} the source {quoted(source)}. Give the items\' ids in an "id" column.')
        positions.append(items[0])
    return positions


def find_items(index: ItemIndex, table: Table, ids: list[str]) -> list[int | None]:
    """The position of each row's item, and None for an empty id. No other column may put a row elsewhere."""
    try:
        positions = look_up_items(index, table, ids)
    except InputError as error:
        raise InputError(f"{error}{advice_on_counting(table)}") from None
    rows = [row for row, position in enumerate(positions) if position is not None]
    if not rows:
        return positions
    _check_documents(index, table, rows, positions)
    ids_count_rows = counts_rows(dict.fromkeys(ids[row] for row in rows))
    for name in possible_keys(table):
        for column in column_of(table, name, rows).with_parts:
            for link in _links_against_ids(index, column, ids_count_rows):
                _check(index, table, rows, positions, column, link)
    return positions


def look_up_items(index: ItemIndex, table: Table, ids: list[str]) -> list[int | None]:
    """A column such as "question_id" means the items' field of that name, if they have one."""
    field = _field_of_id(index, table)
    if not field:
        return index.look_up(table, ids)
    if not field.is_unique:
        raise InputError(
            f"{table.file}: several items of {index.origin} have the same {field.label}, so it does not tell them "
            'apart. Give the items\' ids in an "id" column.'
        )
    return ItemIndex(field.values, f"the items' {field.label}").look_up(table, ids)


def _check_documents(index: ItemIndex, table: Table, rows: Sequence[int], positions: Sequence[int | None]) -> None:
    """Documents repeat too often to be a key. Yet at their borders they show ids that are off by one."""
    documents = _items_column(index, "doc")
    if documents and "doc" in table.other_columns():
        column = column_of(table, "doc", rows)
        _check(index, table, rows, positions, column, Link(column, documents, Trust.CHECK))


def advice_on_counting(table: Table) -> str:
    """A sentence to append where the ids may be off by one, or else nothing."""
    if ID_PLUS_ONE not in table.other_columns():
        return ""
    choice = control(f"say --map id={ID_PLUS_ONE}", on_page=f'give "{ID_PLUS_ONE}" the role "id"')
    return f" If the file counts from 0 and the items from 1, {choice}."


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
                f"{column.label} if it means something else.{advice_on_counting(table)}",
            )
