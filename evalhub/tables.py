"""A table as a file, in which users' text stays text."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from metrics.errors import InputError

# A spreadsheet would run a CSV cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SHEET_ROWS = 1_048_576


@dataclass
class Table:
    header: Sequence[str]
    # Texts, numbers, flags or None.
    rows: Sequence[Sequence[Any]]
    title: str = ""
    # So many columns at the left hold words, and the rest figures.
    labels: int = 1


def _csv(table: Table) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [f"'{cell}" if type(cell) is str and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
        for row in (table.header, *table.rows)
    )
    # Excel needs the mark to read UTF-8.
    return buffer.getvalue().encode("utf-8-sig")


def _json_lines(table: Table) -> bytes:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    return "".join(encode(dict(zip(table.header, row, strict=True))) + "\n" for row in table.rows).encode()


def _xlsx(table: Table) -> bytes:
    from xlsxwriter import Workbook

    if len(table.rows) >= _SHEET_ROWS:
        raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows, and there are {len(table.rows):,}. Choose CSV.")
    buffer = io.BytesIO()
    with Workbook(buffer, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        # `write` would take some texts for formulas or links.
        writers = {str: sheet.write_string, bool: sheet.write_boolean}
        for number, row in enumerate((table.header, *table.rows)):
            for column, cell in enumerate(row):
                if cell not in (None, ""):
                    writers.get(type(cell), sheet.write_number)(number, column, cell)
    return buffer.getvalue()


FORMATS: dict[str, Callable[[Table], bytes]] = {"csv": _csv, "jsonl": _json_lines, "xlsx": _xlsx}


def table_bytes(table: Table, format_name: str) -> bytes:
    if format_name not in FORMATS:
        raise InputError(f"{format_name!r} is not one of the formats: {', '.join(FORMATS)}.")
    return FORMATS[format_name](table)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. An earlier one stays whole until this one is."""
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=".evalhub-", delete=False) as file:
            try:
                yield file
                file.close()
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def save(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
