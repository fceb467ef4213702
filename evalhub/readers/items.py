"""A benchmark's items, from one table or from parallel files of sources and references."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metrics.errors import InputError

from . import cells
from .alignment import ItemIndex, demote_segment_numbers, is_empty_row, numbered_ids, own_ids
from .formats import read_table
from .key_columns import Origin, column_of, defining_columns, reference_columns
from .matching import RowMatcher
from .parsed import Items, References
from .references import align_references, by_item, reference_sets, reference_tables
from .schemas import ITEMS, SUMMARY_WORDS
from .table import SegmentTable, Table
from .uploads import Budget, open_one_file
from .wording import counted, quoted


def read_items(items: Path | None = None, refs: Sequence[Path] = (), sources: Path | None = None) -> Items:
    """The items' notes include their references' notes."""
    if items is not None and (refs or sources is not None):
        raise InputError("Give either one items file, or reference and source files, but not both.")
    if items is not None:
        return _from_one_table(read_table(open_one_file(items, Budget()), ITEMS))
    if not refs and sources is None:
        raise InputError("No items were given. Give an items file, or reference and source files.")
    budget = Budget()
    source_table = None if sources is None else read_table(open_one_file(sources, budget), ITEMS)
    return _from_parallel_tables(source_table, reference_tables(refs, budget) if refs else [])


def _from_one_table(table: Table) -> Items:
    demote_segment_numbers(table, range(len(table.rows)))
    ids = own_ids(table)
    _refuse_totals_row(table, ids)
    items = _bare_items(ids, by_item(reference_sets(table), len(ids)), [table])
    _fill_in(items, table, range(len(ids)))
    items.notes = table.notes(keeps_fields=True) + items.references.notes
    return items


def _from_parallel_tables(sources: Table | None, references: list[tuple[str, Table]]) -> Items:
    tables = [table for _, table in references]
    if sources:
        sources.column("source")
        tables.insert(0, sources)
    index = _shared_index(tables)
    arrangements = [RowMatcher(index, tables[0]).without_spare_lines(range(len(tables[0].rows)))]
    arrangements += [RowMatcher(index, table).arrange_all() for table in tables[1:]]
    reference_rows = arrangements[1:] if sources else arrangements
    aligned = align_references(references, reference_rows) if references else by_item({}, len(index.ids))

    items = _bare_items(list(index.ids), aligned, tables)
    if sources:
        _fill_in(items, sources, arrangements[0])
        if "reference" in sources.roles:
            _refuse_reordered_references(sources, aligned)
            sources.remarks.append("Ignored its references, because it was given as the sources.")
        items.notes = sources.notes(keeps_fields=True)
    for (_, table), rows in zip(references, reference_rows, strict=True):
        _keep_fields(items, table, rows)
        items.notes += table.notes(keeps_fields=True)
    items.notes += aligned.notes
    return items


def _shared_index(tables: list[Table]) -> ItemIndex:
    """The first file gives the items their order, and the first with ids gives them those."""
    first = tables[0]
    for table in tables:
        demote_segment_numbers(table, range(len(table.rows)))
    with_ids = next((table for table in tables if "id" in table.roles), None)
    if with_ids is None:
        return _index_of(first, numbered_ids(_item_count(tables)), first)
    ids = own_ids(with_ids)
    if with_ids is not first:
        rows = RowMatcher(_index_of(with_ids, ids, with_ids), first).arrange_all()
        ids = [item_id for _, item_id in sorted(zip(rows, ids, strict=True))]
    return _index_of(first, ids, with_ids)


def _index_of(table: Table, ids: list[str], origin: Table) -> ItemIndex:
    columns = defining_columns(table, range(len(ids)), Origin.ITEMS)
    return ItemIndex(ids, origin.file, columns=columns, has_own_ids="id" in origin.roles)


def _item_count(tables: list[Table]) -> int:
    """Empty lines that only some files end in are no items."""
    first = tables[0]
    shortest = min(len(table.rows) for table in tables)
    return shortest if all(is_empty_row(first, row) for row in range(shortest, len(first.rows))) else len(first.rows)


def _refuse_reordered_references(sources: Table, aligned: References) -> None:
    """A sources file's own references are not used, but they can show that another file is in a different order."""
    for column in sources.roles["reference"]:
        own = column_of(sources, column, range(len(aligned.texts)))
        for given in reference_columns(aligned.set_names, aligned.texts[0], lambda: aligned.texts):
            if own.values != given.values and own.counts == given.counts:
                raise InputError(
                    f"{sources.file}: {own.label} holds the references of {given.label}, but for other items. Put the "
                    f"files in one order, or give both ids. If {given.label} is right as it is, remove {own.label}."
                )


def _bare_items(ids: list[str], references: References, tables: list[Table]) -> Items:
    language = next((table.language for table in tables if isinstance(table, SegmentTable) and table.language), None)
    items = Items(ids, [""] * len(ids), references, [[] for _ in ids], [{} for _ in ids], language)
    items.has_own_ids = any("id" in table.roles for table in tables)
    return items


def _keep_fields(items: Items, table: Table, rows: Sequence[int]) -> None:
    """Keep a references file's other columns, unless they repeat the sources, for matching outputs with the items."""
    columns = {
        column
        for column in [*table.roles.get("source", []), *table.other_columns()]
        if any(table.rows[row].get(column) != source for row, source in zip(rows, items.sources, strict=True))
    }
    if not columns:
        return
    for position, row in enumerate(rows):
        for name, value in _fields(table, row, columns).items():
            items.fields[position].setdefault(name, value)


def _fill_in(items: Items, table: Table, rows: Sequence[int]) -> None:
    """Add the sources, keywords and other fields. `rows` has each item's row in the table."""
    sources = cells.texts(table, table.column("source"), optional=True) if "source" in table.roles else None
    others = set(table.other_columns())
    for position, row in enumerate(rows):
        if sources:
            items.sources[position] = sources[row]
        if "keywords" in table.roles:
            items.keywords[position] = cells.word_list(table, row, table.column("keywords"))
        if others:
            items.fields[position] = _fields(table, row, others)
    if sources and (empty := items.sources.count("")):
        table.remarks.append(f"No source for {counted(empty, 'item')}.")


def _fields(table: Table, row: int, columns: set[str]) -> dict[str, Any]:
    return {
        cells.text(table, row, column, column): cells.json_value(table, row, column, cell)
        for column, cell in table.rows[row].items()
        if column in columns
    }


def _refuse_totals_row(table: Table, ids: list[str]) -> None:
    """Elsewhere a totals row is refused for its unknown id. Here it would become an item."""
    texts = [table.rows[-1].get(column) for role, columns in table.roles.items() if role != "id" for column in columns]
    if ids[-1].casefold() in SUMMARY_WORDS and not any(texts):
        raise table.refusal(len(ids) - 1, f"the row {quoted(ids[-1])} looks like a summary, not an item. Remove it.")
