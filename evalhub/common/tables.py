"""A table as a file, in which users' text stays text. A format that cannot hold a text refuses it."""

import codecs
import csv
import json
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

from metrics.errors import InputError

# A spreadsheet would run a CSV cell that starts like a formula, unless it is only a number.
# Apostrophes before such a start count too, so that taking one off always gives the text back.
_NEEDS_GUARD = re.compile(r"(?![+-][0-9]+(?:\.[0-9]+)?\Z)'*[=+\-@\t\r]")
_GUARDED = re.compile(r"'+[=+\-@\t\r]")
# Programs differ on which of these end a line.
_RARE_LINE_ENDS = "\x85\u2028\u2029"
_LINE_END = re.compile(f"[\n\r\v\f\x1c-\x1e{_RARE_LINE_ENDS}]")
_RARE_LINE_END = re.compile(f"[{_RARE_LINE_ENDS}]")
# XLSX spells such characters as _x000D_, which some programs decode and others do not.
_ESCAPED_IN_XLSX = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9a-fA-F]{4}_")
_SHEET_ROWS = 1_048_576
_CELL_LENGTH = 32_767
# Of a row's key, in a message.
_QUOTED_LETTERS = 60

_encode_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


@dataclass
class Table:
    """A table that is whole in memory, for a page, a terminal or a file."""

    header: Sequence[str]
    # Texts, numbers, flags or None.
    rows: Sequence[Sequence[Any]]
    title: str = ""
    # So many columns at the left hold words, and the rest figures.
    labels: int = 1


@dataclass
class Export:
    """A table on its way to a file. Its rows are read once, and need not fit in memory."""

    header: Sequence[str]
    # Texts, numbers, flags, lists or None.
    rows: Iterable[Sequence[Any]]
    # The columns of texts that get translated or scored, where an added apostrophe would be taken for a part.
    verbatim: Collection[str] = ()

    def refusal(self, row: Sequence[Any], column: int, problem: str) -> InputError:
        """The error for a cell that a format cannot hold. It names the row by its id, or its first cell."""
        key = self.header.index("id") if "id" in self.header else 0
        name = str(row[key])[:_QUOTED_LETTERS]
        return InputError(f"The {self.header[column]} of {self.header[key]} {name!r} {problem}")


def unguarded(cell: str) -> str:
    """A name without the apostrophe that our CSV files put before it."""
    return cell[1:] if _GUARDED.match(cell) else cell


def fits_a_line(text: str) -> bool:
    """Whether every program reads it back from a line of plain text. At a file's start, U+FEFF would be dropped."""
    return not _LINE_END.search(text) and not text.startswith("\ufeff")


def json_text(value: object) -> str:
    """JSON on one line, however a program splits lines."""
    text = _encode_json(value)
    if text.isascii():
        return text
    return _RARE_LINE_END.sub(lambda end: f"\\u{ord(end[0]):04x}", text)


def _write_csv(export: Export, file: IO[bytes]) -> None:
    # Excel needs the mark to read UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    for row in chain([export.header], export.rows):
        cells = list(row)
        for column, cell in enumerate(row):
            if isinstance(cell, list):
                cells[column] = json_text(cell)
            elif isinstance(cell, str) and _NEEDS_GUARD.match(cell):
                if export.header[column] not in export.verbatim:
                    cells[column] = f"'{cell}"
                elif not cell.startswith("'"):
                    problem = f"starts with {cell[0]!r}, so a spreadsheet would run it from CSV."
                    raise export.refusal(row, column, f"{problem} Choose JSON Lines (jsonl) or XLSX.")
        writer.writerow(cells)


def _write_json_lines(export: Export, file: IO[bytes]) -> None:
    for row in export.rows:
        record = dict(zip(export.header, row, strict=True))
        file.write(f"{json_text(record)}\n".encode())


class _FullPrecision(float):
    """XlsxWriter formats a number with 16 digits, and a double can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


def _why_not_in_xlsx(text: str) -> str:
    # Excel counts UTF-16 units, of which a character has one or two.
    if 2 * len(text) > _CELL_LENGTH and len(text.encode("utf-16-le")) > 2 * _CELL_LENGTH:
        return f"is longer than the {_CELL_LENGTH:,} characters that a cell of XLSX holds"
    if escaped := _ESCAPED_IN_XLSX.search(text):
        return f"holds {escaped[0]!r}, which programs do not read alike from XLSX"
    return ""


def _write_xlsx(export: Export, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([export.header], export.rows)):
            if number == _SHEET_ROWS:
                raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows, and there are more. Choose JSON Lines (jsonl).")
            for column, value in enumerate(row):
                cell = json_text(value) if isinstance(value, list) else value
                if cell is None or cell == "":
                    continue
                # `write` would take some texts for formulas or links.
                if isinstance(cell, str):
                    if problem := _why_not_in_xlsx(cell):
                        raise export.refusal(row, column, f"{problem}. Choose JSON Lines (jsonl).")
                    sheet.write_string(number, column, cell)
                elif isinstance(cell, bool):
                    sheet.write_boolean(number, column, cell)
                elif isinstance(cell, float):
                    sheet.write_number(number, column, _FullPrecision(cell))
                else:
                    sheet.write_number(number, column, cell)


FORMATS: dict[str, Callable[[Export, IO[bytes]], None]] = {
    "csv": _write_csv,
    "jsonl": _write_json_lines,
    "xlsx": _write_xlsx,
}


@contextmanager
def new_file() -> Iterator[IO[bytes]]:
    """A temporary file, left open at its start once it is whole. So a refusal comes before any of it is sent."""
    file = TemporaryFile()  # noqa: SIM115
    try:
        yield file
    except BaseException:
        file.close()
        raise
    file.seek(0)


def table_file(table: Table | Export, format_name: str) -> IO[bytes]:
    """An open file in one of FORMATS. Whoever reads it closes it, as `save` and a download do."""
    if format_name not in FORMATS:
        raise InputError(f"{format_name!r} is not one of the formats: {', '.join(FORMATS)}.")
    export = table if isinstance(table, Export) else Export(table.header, table.rows)
    with new_file() as file:
        FORMATS[format_name](export, file)
    return file


def table_bytes(table: Table | Export, format_name: str) -> bytes:
    """The content of `table_file`, for a table that is small."""
    with table_file(table, format_name) as file:
        return file.read()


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


def save(path: Path, content: bytes | IO[bytes]) -> None:
    """Write it where a user asked, and close it if it is a file. A path that cannot be written is their error."""
    try:
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            with content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
