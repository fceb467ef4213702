"""A benchmark's items, from one table or from parallel files of sources and references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalhub.common.controls import header_control
from metrics.errors import InputError

from . import cells
from .alignment import ItemIndex, demote_segment_numbers, is_empty_row, numbered_ids, own_ids
from .errors import UnplacedColumnsError
from .key_columns import Origin, column_of, defining_columns, reference_columns
from .mapping import NO_MAPPING, ColumnMapping, Layout, TextChoice
from .matching import RowMatcher
from .parsed import Items, References
from .references import align_references, by_item, reference_sets, reference_tables
from .roles import read_mapped_table
from .schemas import ITEMS, SUMMARY_WORDS, Schema, fields_schema
from .table import SegmentTable, Table
from .uploads import Budget, open_one_file
from .wording import counted, quoted


@dataclass(frozen=True)
class ItemMappings:
    """A mapping for each of the files that describe a benchmark's items."""

    items: ColumnMapping = NO_MAPPING
    refs: ColumnMapping = NO_MAPPING
    sources: ColumnMapping = NO_MAPPING

    @property
    def text(self) -> TextChoice | None:
        """The choice for undecoded references, whichever file it was given with."""
        return self.refs.text or self.items.text or self.sources.text


def share_out(mapping: ColumnMapping, items: Path | None, refs: Sequence[Path], sources: Path | None) -> ItemMappings:
    """Each file's part of one mapping for them all, as `read_items` describes it."""
    if not items and not sources:
        return ItemMappings(refs=mapping)
    for_refs = NO_MAPPING
    if refs:
        for_refs = replace(mapping.only(["reference"]), layout=mapping.layout)
        mapping = replace(mapping.without(["reference"]), layout=None)
    if not items:
        return ItemMappings(refs=for_refs, sources=mapping)
    if not sources:
        return ItemMappings(items=mapping, refs=for_refs)
    return ItemMappings(mapping.without(["source"]), for_refs, mapping.only(["source"]))


def read_items(
    items: Path | None = None,
    refs: Sequence[Path] = (),
    sources: Path | None = None,
    *,
    mapping: ColumnMapping | ItemMappings = NO_MAPPING,
) -> Items:
    """The items that these files describe together. Their notes include their references' notes.

    Args:
        items: A table of items. Its references and those of `refs` are all kept.
        refs: Files of references, matched with the items.
        sources: A file of sources, matched with the items.
        mapping: The role "source" is for `sources`, and the role "reference" and the layout are for `refs`, where
            those are given. The rest is for `items`, or else for `sources`, or else for `refs`.
            `ItemMappings` give each file its own.
    """
    if items is None and sources is None and not refs:
        raise InputError("No items were given. Give an items file, or reference and source files.")
    mappings = mapping if isinstance(mapping, ItemMappings) else share_out(mapping, items, refs, sources)
    budget = Budget()
    if items is not None and sources is None and not refs:
        return _from_one_table(read_mapped_table(open_one_file(items, budget), ITEMS, mappings.items))

    item_table = None
    if items:
        item_table = read_mapped_table(open_one_file(items, budget), _items_or_fields(), _row_by_row(mappings.items))
        _refuse_unclear_sources(item_table, sources)
    source_table = None
    if sources:
        source_table = read_mapped_table(open_one_file(sources, budget), ITEMS, _row_by_row(mappings.sources))
        source_table.column("source")
    references = reference_tables(refs, budget, mappings.refs) if refs else []
    return _from_parallel_tables(item_table, source_table, references)


def _items_or_fields() -> Schema:
    """Beside sources or references, an items file may hold nothing but fields, such as "domain" and "doc"."""
    advice = f"Or name its columns in their order, as in {header_control('domain,doc')}."
    return replace(ITEMS, other_names=fields_schema((), ()).other_names, header_advice=advice)


def _row_by_row(mapping: ColumnMapping) -> ColumnMapping:
    """A file that is parallel to others keeps its rows, unless the user says otherwise."""
    return replace(mapping, layout=mapping.layout or Layout.ITEM_ROWS)


def _refuse_unclear_sources(table: Table, sources: Path | None) -> None:
    if "source" not in table.roles:
        return
    if not table.has_header and all("\t" in str(cell) for cell in table.cells(table.column("source"))):
        raise UnplacedColumnsError(
            f"{table.file}: every line has a tab, but there is no header. Name its columns in their order, as in "
            f"{header_control('domain,doc')}. If the lines are sources, give the file as the sources.",
            table.file,
        )
    if sources:
        raise InputError(f"{table.file}: it has sources, and a file of sources was given too. Give one, but not both.")


def _from_one_table(table: Table) -> Items:
    demote_segment_numbers(table, range(len(table.rows)))
    ids = own_ids(table)
    _refuse_totals_row(table, ids)
    items = _bare_items(ids, by_item(reference_sets(table), len(ids)), [table])
    _fill_in(items, table, range(len(ids)))
    items.notes = table.notes(keeps_fields=True) + items.references.notes
    return items


def _from_parallel_tables(
    item_table: Table | None, sources: Table | None, references: list[tuple[str, Table]]
) -> Items:
    describing = [table for table in (item_table, sources) if table]
    tables = describing + [table for _, table in references]
    index = _shared_index(tables)
    arrangements = [RowMatcher(index, tables[0]).without_spare_lines(range(len(tables[0].rows)))]
    arrangements += [RowMatcher(index, table).arrange_all() for table in tables[1:]]
    reference_rows = arrangements[len(describing) :]
    if item_table and "reference" in item_table.roles:
        own = {name: [texts[row] for row in arrangements[0]] for name, texts in reference_sets(item_table).items()}
    else:
        own = {}
    aligned = align_references(references, reference_rows, len(index.ids), own)

    items = _bare_items(list(index.ids), aligned, tables)
    for table, rows in zip(describing, arrangements, strict=False):
        _fill_in(items, table, rows)
        if table is item_table:
            _refuse_totals_row(table, own_ids(table))
        elif "reference" in table.roles:
            _refuse_reordered_references(table, rows, aligned)
            table.remarks.append("Ignored its references, because it was given as the sources.")
        items.notes += table.notes(keeps_fields=True)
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
    rest_is_empty = all(is_empty_row(first, row) for row in range(shortest, len(first.rows)))
    return shortest if rest_is_empty else len(first.rows)


def _refuse_reordered_references(sources: Table, rows: Sequence[int], aligned: References) -> None:
    """A sources file's own references are not used, but they can show that another file is in a different order."""
    for column in sources.roles["reference"]:
        own = column_of(sources, column, rows)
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
            items.fields[position] = _fields(table, row, others) | items.fields[position]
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
