"""Rows of cells with a header somewhere near the top, as in CSV and spreadsheets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from evalhub.common.controls import control
from metrics.errors import InputError

from .. import limits
from ..errors import UnplacedColumnsError
from ..schemas import Schema
from ..table import Table
from ..wording import counted, quoted
from .text import row_limit

HEADER_SEARCH_ROWS = 30


class Header(NamedTuple):
    """A row that may be the header, and how many of its cells are known names."""

    row: int
    known_names: int


def is_filled(cell: Any) -> bool:
    """Whether the cell holds anything but spaces."""
    return not isinstance(cell, str) or cell.strip() != ""


def find_header(top: Sequence[Sequence[Any]], schema: Schema) -> Header | None:
    """The first row with the most known column names, provided that what is above it cannot be data."""
    best = None
    widths = [sum(map(is_filled, cells)) for cells in top]
    for row, cells in enumerate(top):
        known = sum(isinstance(cell, str) and schema.marks_header(cell) for cell in cells)
        if known <= (best.known_names if best else 0):
            continue
        narrower_above = max(widths[:row], default=0) < widths[row]
        set_apart = widths[row - 1] == 0 and (known > 1 or sum(map(bool, widths[:row])) == 1)
        if narrower_above or set_apart or (known > 1 and best is None):
            best = Header(row, known)
    return best


def widest_row(top: Sequence[Sequence[Any]]) -> Header:
    """Where no name is known, the header is taken to be the first row that is as wide as any."""
    widths = [sum(map(is_filled, cells)) for cells in top]
    # A frame's index has no name, which makes its header one cell narrower than the rows.
    starts_unnamed = len(top[0]) > 1 and not is_filled(top[0][0])
    if starts_unnamed and widths[0] == max(widths) - 1:
        return Header(0, 0)
    return Header(widths.index(max(widths)), 0)


def no_header(file: str, schema: Schema) -> InputError:
    """The refusal of a table in which no header was found."""
    message = f"{file}: no row near the top has a known column name. Add a header such as: {schema.example_header}."
    if schema.header_advice:
        message += f" {schema.header_advice}"
    if schema.kind:
        how = control("--map ROLE=COLUMN", on_page="the menus over them")
        message += f" If it has a header, name its columns' roles with {how}."
    return UnplacedColumnsError(message, file)


def grid_table(
    file: str, format: str, schema: Schema, header_line: int, header: list[str], body: Iterable[tuple[int, list[Any]]]
) -> Table:
    """`body` has the line and the cells of each row below the header. Filled rows are as wide as the header."""
    columns = [cell.strip() or f"column {number}" for number, cell in enumerate(header, 1)]
    for column, uses in Counter(columns).items():
        if uses > 1:
            raise InputError(f"{file}, line {header_line}: two columns are named {quoted(column)}. Rename one.")
    named = [column for column, cell in zip(columns, header, strict=True) if cell.strip()]
    has_ids = "id" in schema.roles and any(schema.is_name_of("id", column) for column in named)
    # A single column of texts is like plain text: skipping an empty row would shift all the rest.
    keeps_empty_rows = len(named) == 1 and not has_ids
    empty_row = [""] * len(columns)
    rows: list[dict[str, Any]] = []
    lines = []
    skipped = 0
    limit = row_limit(schema)
    if schema.preview_rows:
        body = islice(body, schema.preview_rows)
    for line, cells in body:
        if not keeps_empty_rows and not any(map(is_filled, cells)):
            skipped += 1
            continue
        if cells == header and len(named) > 1:
            raise InputError(f"{file}, line {line}: the header appears again. Remove this row.")
        rows.append(dict(zip(columns, cells or empty_row, strict=False)))
        lines.append(line)
        if len(rows) > limit:
            limits.check_count(file, len(rows), limit, "rows")

    unnamed = set(columns) - set(named)
    unused = {column for column in unnamed if not any(is_filled(row.get(column, "")) for row in rows)}
    for column in unused:
        for row in rows:
            row.pop(column, None)
    table = Table(file, format, [c for c in columns if c not in unused], {}, rows, lines)
    table.unnamed_columns = frozenset(unnamed)
    if header_line > 1:
        table.remarks.append(f"Skipped {counted(header_line - 1, 'line')} above the header.")
    if skipped:
        table.remarks.append(f"Skipped {counted(skipped, 'empty row')}.")
    return table
