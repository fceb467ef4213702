"""What the descriptions of several tools share: leaving rows out, and mending a header that its rows do not fit."""

from collections.abc import Callable
from typing import Any

from metrics.errors import InputError

from ...key_columns import key_text
from ...paths import find_path
from ...table import Table
from ...uploads import Upload
from ...wording import counted

Row = dict[str, Any]


def word(row: Row, column: str) -> str:
    """A name, number or status as text. A missing one is ""."""
    return key_text(row.get(column))


def is_true(row: Row, column: str) -> bool:
    """Whether a flag is set, however the format spells it."""
    return word(row, column).lower() in ("true", "1")


def first_word(table: Table, name: str) -> str:
    """The first row's cell in a column, however its name is spelled."""
    path = find_path(table, name, table.rows[:1])
    return key_text(path.value(table.rows[0])) if path else ""


def respell(table: Table, *names: str) -> None:
    """Give these columns the tool's own spelling again. A script may have made "item_type" of "itemType"."""
    for name in names:
        path = find_path(table, name, ())
        if path and path.column != name:
            table.add_column(name, table.cells(path.column))
            table.drop_columns([path.column])


def leave_out(table: Table, is_left_out: Callable[[Row], bool], what: str) -> None:
    """Drop these rows, and say so. `what` follows their count, as in "3 rows of rejected work"."""
    kept = [number for number, row in enumerate(table.rows) if not is_left_out(row)]
    if not kept:
        raise InputError(f"{table.file}: it has only rows {what}, which do not count. Export the other rows too.")
    if len(kept) < len(table.rows):
        table.remarks.append(f"Left out {counted(len(table.rows) - len(kept), 'row')} {what}.")
        table.keep_rows(kept)


def replace_rows(table: Table, origins: list[int], rows: list[Row]) -> None:
    """Put new rows in place of the file's. Each takes the line of the row that `origins` gives for it."""
    table.keep_rows(origins)
    table.rows = rows
    table.header = list(dict.fromkeys(column for row in rows for column in row))


def cut_from_header(upload: Upload, ending: str) -> None:
    """Take off the header's last cells, where a tool writes no cells below them."""
    upload.data = upload.data.replace(ending.encode(), b"", 1)
