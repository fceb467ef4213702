"""Reference sets, from the columns of an items file or from files of their own."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from metrics.errors import InputError

from . import cells, limits
from .alignment import ItemIndex
from .failures import NO_TRANSLATION
from .key_columns import KeyColumn
from .mapping import NO_MAPPING, ColumnMapping
from .matching import RowMatcher
from .names import checked_name
from .parsed import Caution, References
from .roles import read_mapped_table
from .schemas import REFERENCES, plain_name, reference_set_name
from .table import SegmentTable, Table
from .uploads import Budget, open_files
from .wording import counted, quoted


def read_references(
    files: Sequence[Path],
    ids: Sequence[str],
    sources: Sequence[str] = (),
    columns: Sequence[KeyColumn] = (),
    *,
    mapping: ColumnMapping = NO_MAPPING,
) -> References:
    """Corrected or further reference sets for the items with these ids, sources and other columns."""
    index = ItemIndex(ids, sources=sources, columns=columns)
    tables = reference_tables(files, Budget(), mapping, index)
    arrangements = [RowMatcher(index, table).arrange_all() for _, table in tables]
    references = align_references(tables, arrangements, len(ids), {})
    references.notes = [note for _, table in tables for note in table.notes()] + references.notes
    return references


def reference_tables(
    files: Sequence[Path], budget: Budget, mapping: ColumnMapping, index: ItemIndex | None = None
) -> list[tuple[str, Table]]:
    """Each file's stem and table."""
    tables = [
        (upload.stem, read_mapped_table(upload, REFERENCES, mapping, index)) for upload in open_files(files, budget)
    ]
    for _, table in tables:
        table.column("reference")
    return tables


def align_references(
    tables: Sequence[tuple[str, Table]],
    arrangements: Sequence[Sequence[int]],
    item_count: int,
    own_sets: dict[str, list[str]],
) -> References:
    """The items file's `own_sets`, and then the tables' sets, with each item's texts taken from its rows."""
    sets = dict(own_sets)
    files = dict.fromkeys(own_sets, "the items file")
    for (stem, table), rows in zip(tables, arrangements, strict=True):
        found = reference_sets(table)
        if not found:
            raise InputError(f"{table.file}: every list of references is empty. Fill them in, or leave the file out.")
        if len(found) == 1 and not isinstance(table, SegmentTable):
            found = {checked_name(stem, "reference set", table.file): found.popitem()[1]}
        for name, texts in found.items():
            if name in sets:
                raise InputError(
                    f"{table.file}: the reference set {quoted(name)} is also in {files[name]}. Rename one."
                )
            sets[name] = [texts[row] for row in rows]
            files[name] = table.file
    return by_item(sets, item_count)


def by_item(sets: dict[str, list[str]], item_count: int) -> References:
    """Turn each set's texts into each item's texts, with a note on the items that have none."""
    if not sets:
        return References([], [[] for _ in range(item_count)], ["There are no references."])
    supplied = (["" if text == NO_TRANSLATION else text for text in own] for own in sets.values())
    texts = [list(references) for references in zip(*supplied, strict=True)]
    lacking = sum(not any(references) for references in texts)
    return References(list(sets), texts, [f"No reference for {counted(lacking, 'item')}."] if lacking else [])


def reference_sets(table: Table) -> dict[str, list[str]]:
    """Each set's texts, in the order of the table's rows."""
    named: dict[str, str] = {}
    unnamed: list[list[str]] = []
    for column in table.roles.get("reference", []):
        name = column if isinstance(table, SegmentTable) else reference_set_name(column)
        if name is None:
            unnamed += _listed_sets(table, column)
        elif (other := named.setdefault(name, column)) != column:
            raise InputError(
                f"{table.file}: the columns {quoted(other)} and {quoted(column)} are both {name}. Rename one."
            )
    _check_size(table, len(named))
    sets = {name: cells.texts(table, column, optional=True) for name, column in named.items()}
    free_names = (f"ref{number}" for number in itertools.count(1) if f"ref{number}" not in named)
    sets.update(zip(free_names, unnamed, strict=False))
    # By length first, so that ref10 follows ref9.
    return dict(sorted(sets.items(), key=lambda each: (len(each[0]), each[0])))


def _listed_sets(table: Table, column: str) -> list[list[str]]:
    """The sets in a column whose cells may be lists."""
    values = table.cells(column)
    # Under a singular name, a text that looks like a list may be just that: a text.
    plural = plain_name(column).endswith("s")
    if not plural and not any(isinstance(cell, list) for cell in values):
        if all(map(cells.looks_like_list, values)):
            table.remarks.append(Caution('Each reference is one text. To read lists, name the column "references".'))
        return [cells.texts(table, column, optional=True)]
    if plain_name(column) == "editedendings":
        # TimeTravel gives each ending as a list of sentences.
        values = [
            [" ".join(cells.text_list(table, row, column, each)) for each in cell] if isinstance(cell, list) else cell
            for row, cell in enumerate(values)
        ]
    lists = [
        cells.text_list(table, row, column, cell if plural or isinstance(cell, list) else [cell])
        for row, cell in enumerate(values)
    ]
    _check_size(table, max(map(len, lists)))
    return [list(texts) for texts in itertools.zip_longest(*lists, fillvalue="")]


def _check_size(table: Table, set_count: int) -> None:
    limits.check_count(table.file, len(table.rows) * set_count, limits.MAX_CELLS, "texts (items times reference sets)")
