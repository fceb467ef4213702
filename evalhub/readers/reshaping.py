"""The steps that bring a table's rows into the shape that the readers expect. Every row keeps its line."""

from collections.abc import Sequence
from typing import Any

from evalhub.common.controls import column_control, layout_control, option_aside
from metrics.errors import InputError

from . import cells, limits
from .errors import UnplacedColumnsError
from .key_columns import key_text
from .mapping import COLUMN_NAME, Layout
from .paths import EACH, CellPath, require_path
from .table import Table
from .wording import counted, listed, quoted


def keep_rows_where(table: Table, conditions: dict[str, list[str]]) -> None:
    """Keep the rows that have, in each of these columns, one of its values. 1, "1" and 1.0 are the same."""
    for name, wanted in conditions.items():
        path = require_path(table, name)
        values = [_comparable(path.value(row)) for row in table.rows]
        allowed = {_comparable(value) for value in wanted}
        kept = [row for row, value in enumerate(values) if value in allowed]
        if not kept:
            raise UnplacedColumnsError(
                f"{table.file}: no row has {listed(wanted)} as its {quoted(name)}{option_aside('--where')}. "
                f"Its values are {listed(dict.fromkeys(values))}.",
                table.file,
            )
        table.remarks.append(
            f"Kept {len(kept):,} of {counted(len(values), 'row')}, whose {quoted(name)} is {listed(wanted)}."
        )
        table.keep_rows(kept)
        table.filter_columns.add(path.column)


def _comparable(cell: Any) -> str:
    text = key_text(cell)
    # JSON, Python and spreadsheets each spell these their own way.
    return text.lower() if text.lower() in ("true", "false") else text


def add_path_columns(table: Table, paths: Sequence[CellPath]) -> None:
    """Make a column of each path. Paths with a step `*` make a row of each entry of their lists."""
    for path in paths:
        if path.steps:
            table.add_column(path.name, [path.value(row) for row in table.rows])
    if list_columns := [path.name for path in paths if EACH in path.steps]:
        _spread_lists(table, list_columns)


def _spread_lists(table: Table, columns: list[str]) -> None:
    origins: list[int] = []
    spread = []
    for number, row in enumerate(table.rows):
        lists: list[list[Any]] = [row[column] if isinstance(row[column], list) else [] for column in columns]
        if len({len(entries) for entries in lists}) > 1:
            raise table.refusal(number, f"the lists {listed(columns)} differ in length, so they cannot be paired.")
        for entries in zip(*lists, strict=True):
            origins.append(number)
            spread.append(row | dict(zip(columns, entries, strict=True)))
        limits.check_count(table.file, len(spread), limits.MAX_ROWS, "rows")
    if not spread:
        raise InputError(f"{table.file}: every list at {listed(columns)} is empty.")
    table.keep_rows(origins)
    table.rows = spread


def fill_roles(table: Table, fills: dict[str, list[str]], value_role: str | None) -> None:
    """Give every row the roles' texts. Where roles have several columns or texts, each row becomes one for each."""
    repeated = {role: columns for role, columns in table.roles.items() if len(columns) > 1 and role != "reference"}
    counts = {role: len(own) for role, own in (repeated | fills).items() if len(own) > 1}
    if len(set(counts.values())) > 1:
        given = " and ".join(f"{role} {count} times" for role, count in counts.items())
        raise UnplacedColumnsError(
            f"{table.file}: you gave {given}. Repeated roles are paired in their order, so give each once, or as "
            "often as the others.",
            table.file,
        )
    if counts and value_role not in repeated:
        advice = f"Give it once, or give as many columns for the {value_role}." if value_role else "Give it once."
        raise UnplacedColumnsError(f"{table.file}: the role {listed(counts)} is repeated. {advice}", table.file)

    value_columns = table.roles.get(value_role or "", [])
    if repeated:
        _stack_columns(table, repeated, value_columns)
    for role, texts in fills.items():
        if COLUMN_NAME in texts:
            table.column(value_role or role)
            texts = value_columns
        # The rows that were made of one row follow each other, so the texts take turns.
        column = table.free_name(role)
        table.add_column(column, texts * (len(table.rows) // len(texts)))
        table.roles[role] = [column]
        table.role_origins[role] = f"{listed(list(dict.fromkeys(texts)))} (filled in)"


def _stack_columns(table: Table, repeated: dict[str, list[str]], value_columns: list[str]) -> None:
    count = len(value_columns)
    row_count = len(table.rows)
    limits.check_count(table.file, row_count * count, limits.MAX_ROWS, "rows")
    still_used = {column for role, columns in table.roles.items() if role not in repeated for column in columns}
    stacked = {column for columns in repeated.values() for column in columns} - still_used
    names = {role: table.free_name(role) for role in repeated}
    rows = []
    for row in table.rows:
        common = {column: cell for column, cell in row.items() if column not in stacked}
        for turn in range(count):
            rows.append(common | {names[role]: row.get(columns[turn]) for role, columns in repeated.items()})
    table.keep_rows([row for row in range(row_count) for _ in range(count)])
    table.rows = rows
    table.stacked_columns = value_columns
    table.header = [column for column in table.header if column not in stacked] + list(names.values())
    for role, columns in repeated.items():
        table.roles[role] = [names[role]]
        table.role_origins[role] = listed(columns)


def group_references(table: Table, layout: Layout | None) -> None:
    """Make one row of all the rows that hold one item's references."""
    if layout is Layout.REFERENCE_GROUPS:
        groups = groups_between_blanks(cells.texts(table, table.column("reference"), optional=True))
        if len(table.header) > 1 or not groups:
            raise InputError(f"{table.file}: the layout {layout} is for plain text, with a reference on each line.")
        table.remarks.append(f"Took {counted(len(groups), 'group')} between blank lines as the items' references.")
    elif layout is Layout.REFERENCE_ROWS or (layout is None and _seems_a_row_for_each_reference(table)):
        groups = _rows_by_item(table)
        _refuse_differing_rows(table, groups)
        table.remarks.append(
            f"Took {counted(len(table.rows), 'row')} as the references of {counted(len(groups), 'item')}. "
            f"To make an item of each row, use {layout_control(Layout.ITEM_ROWS)}."
        )
    else:
        return
    columns = table.roles["reference"]
    references = [[table.rows[row].get(column) for row in rows for column in columns] for rows in groups]
    table.keep_rows([rows[0] for rows in groups])
    table.drop_columns(columns)
    name = table.free_name("references")
    table.add_column(name, references)
    table.roles["reference"] = [name]
    table.role_origins["reference"] = listed(columns)


def groups_between_blanks(texts: Sequence[str]) -> list[list[int]]:
    """The positions of each run of texts that are not blank."""
    groups: list[list[int]] = []
    for position, text in enumerate(texts):
        if not text.strip():
            continue
        if not groups or groups[-1][-1] != position - 1:
            groups.append([])
        groups[-1].append(position)
    return groups


def _rows_by_item(table: Table) -> list[list[int]]:
    table.column("reference")
    keys = table.roles.get("id") or _describing_columns(table) or table.other_columns()
    if not keys:
        raise UnplacedColumnsError(
            f"{table.file}: no column says which item each reference is for. Name one with {column_control('id')}.",
            table.file,
        )
    groups: dict[tuple[str, ...], list[int]] = {}
    for number, row in enumerate(table.rows):
        groups.setdefault(tuple(key_text(row.get(column)) for column in keys), []).append(number)
    return list(groups.values())


def _describing_columns(table: Table) -> list[str]:
    return table.roles.get("source", []) + table.roles.get("keywords", [])


def _refuse_differing_rows(table: Table, groups: list[list[int]]) -> None:
    if found := _first_difference(table, groups):
        first, row, column = found
        raise table.refusal(
            row,
            f"{quoted(column)} differs from {table.line(first)}, which is for the same item. Correct it, or leave "
            f"that column out with {column_control('ignore')}.",
        )


def _first_difference(table: Table, groups: list[list[int]]) -> tuple[int, int, str] | None:
    """Two rows of one group, and a column other than the references in which they differ."""
    columns = [column for column in table.header if column not in table.roles["reference"]]
    for first, *others in groups:
        for row in others:
            for column in columns:
                if key_text(table.rows[row].get(column)) != key_text(table.rows[first].get(column)):
                    return first, row, column
    return None


def _seems_a_row_for_each_reference(table: Table) -> bool:
    """Test sets repeat a source now and then. Here most rows do, and they differ in nothing but their reference."""
    references = table.roles.get("reference", [])
    if "id" in table.roles or len(references) != 1 or not _describing_columns(table):
        return False
    if not all(isinstance(cell, str) for cell in table.cells(references[0])):
        return False
    groups = _rows_by_item(table)
    # Rows that all have one prompt, or none, are not told apart by it.
    if len(groups) == 1:
        return False
    with_several = [rows for rows in groups if len({table.rows[row][references[0]] for row in rows}) > 1]
    return len(with_several) > len(groups) / 2 and _first_difference(table, groups) is None
