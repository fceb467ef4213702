"""A benchmark's items, from one table or from parallel files of sources and references."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metrics.errors import InputError

from . import cells
from .alignment import ItemIndex, is_empty_row, numbered_ids, own_ids
from .formats import read_table
from .parsed import Items, References
from .references import align_references, by_item, reference_sets, reference_tables
from .schemas import ITEMS, SUMMARY_WORDS
from .table import SegmentTable, Table
from .uploads import Budget, open_one_file
from .wording import counted, quoted

_KEPT = "Kept as fields"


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
    ids = own_ids(table)
    _refuse_totals_row(table, ids)
    items = _bare_items(ids, by_item(reference_sets(table), len(ids)), [table])
    _fill_in(items, table, range(len(ids)))
    items.notes = table.notes(_KEPT) + items.references.notes
    return items


def _from_parallel_tables(sources: Table | None, references: list[tuple[str, Table]]) -> Items:
    tables = ([sources] if sources else []) + [table for _, table in references]
    index = _shared_index(tables)
    aligned = align_references(references, index)
    items = _bare_items(list(index.ids), aligned, tables)
    if sources:
        sources.column("source")
        _fill_in(items, sources, index.arrange(sources, range(len(sources.rows)), index.positions(sources)))
        if "reference" in sources.roles:
            sources.remarks.append("Ignored its references, because it was given as the sources.")
        items.notes = sources.notes(_KEPT)
    items.notes += aligned.notes
    return items


def _shared_index(tables: list[Table]) -> ItemIndex:
    """The first file with ids defines the items. Without ids, empty lines that only some files end in are no items."""
    for table in tables:
        if "id" in table.roles:
            return ItemIndex(own_ids(table), table.file)
    first = tables[0]
    count = len(first.rows)
    shortest = min(len(table.rows) for table in tables)
    if all(is_empty_row(first, row) for row in range(shortest, count)):
        count = shortest
    return ItemIndex(numbered_ids(count), first.file)


def _bare_items(ids: list[str], references: References, tables: list[Table]) -> Items:
    language = next((table.language for table in tables if isinstance(table, SegmentTable) and table.language), None)
    return Items(ids, [""] * len(ids), references, [[] for _ in ids], [{} for _ in ids], language)


def _fill_in(items: Items, table: Table, rows: Sequence[int | None]) -> None:
    """Add the sources, keywords and other fields. `rows` has each item's row in the table."""
    sources = cells.texts(table, table.column("source"), optional=True) if "source" in table.roles else None
    others = set(table.other_columns())
    for position, row in enumerate(rows):
        assert row is not None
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
