"""Excel workbooks."""

import datetime
import io
import re
from typing import Any, NamedTuple

from metrics.errors import InputError

from .. import limits
from ..schemas import Schema
from ..table import NotText, Number, Table
from ..uploads import Upload, unzip
from ..wording import listed, quoted
from .grid import HEADER_SEARCH_ROWS, find_header, grid_table, is_filled, no_header, widest_row

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
# A formula that gives empty text is marked t="str". Without that mark, an empty value was never calculated.
_FORMULA = rb"""<c\s(?![^<>]*t="str")[^<>]*?\br="(\w+)"[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)"""
_FORMULA_WITHOUT_VALUE = re.compile(_FORMULA + rb"(?:<v\s*/>|<v></v>)?</c>")
_FORMULA_WITH_ZERO = re.compile(_FORMULA + rb"<v>0</v></c>")


class _Sheet(NamedTuple):
    name: str
    rows: list[list[Any]]
    # The last row of each merged range, from 0.
    merged_rows: list[int]


def read_xlsx(upload: Upload, schema: Schema) -> Table:
    """The one sheet that holds a table. The others are named in a remark."""
    _check_before_loading(upload)
    sheets = [sheet for sheet in _load_sheets(upload) if any(any(map(is_filled, row)) for row in sheet.rows)]
    tables = [(sheet, header) for sheet in sheets if (header := find_header(sheet.rows[:HEADER_SEARCH_ROWS], schema))]
    if not tables and sheets and schema.takes_any_header:
        tables = [(sheets[0], widest_row(sheets[0].rows[:HEADER_SEARCH_ROWS]))]
    if not tables:
        raise no_header(upload.name, schema)
    if len(tables) > 1:
        raise InputError(
            f"{upload.name}: the sheets {listed([sheet.name for sheet, _ in tables])} each hold a table. "
            "Put all rows on one sheet, or save each sheet as its own file."
        )
    [(sheet, header)] = tables
    if merged := [row for row in sheet.merged_rows if row > header.row]:
        raise InputError(f"{upload.name}, line {min(merged) + 1}: cells are merged. Unmerge them and fill in each one.")
    names = [cell.spelling if isinstance(cell, NotText) else str(cell) for cell in sheet.rows[header.row]]
    body = enumerate(sheet.rows[header.row + 1 :], header.row + 2)
    table = grid_table(upload.name, f"XLSX, sheet {quoted(sheet.name)}", schema, header.row + 1, names, body)
    if others := [other.name for other in sheets if other is not sheet]:
        table.remarks.append(f"Did not read these sheets, which have no known column names: {listed(others)}.")
    return table


def _check_before_loading(upload: Upload) -> None:
    parts = [data for _, data in unzip(upload)]
    # XlsxWriter, which pandas uses, saves 0 for every formula and asks for them to be calculated on opening.
    zeros_are_placeholders = any(b'fullCalcOnLoad="1"' in xml for xml in parts)
    for xml in parts:
        _check_extent(upload.name, xml)
        if formula := _FORMULA_WITHOUT_VALUE.search(xml) or (zeros_are_placeholders and _FORMULA_WITH_ZERO.search(xml)):
            raise InputError(
                f"{upload.name}, cell {formula[1].decode()}: the formula has no saved value. If it is a text that "
                'starts with "=", store it as text; otherwise open the file in Excel and save it again.'
            )


def _check_extent(file: str, xml: bytes) -> None:
    """calamine allocates the whole rectangle around the cells, however few they are."""
    height = 0
    letters = set()
    for match in _FILLED_CELL.finditer(xml):
        letters.add(match[1])
        height = max(height, int(match[2]))
    if height * max(map(_column_number, letters), default=0) > limits.MAX_CELLS:
        raise InputError(
            f"{file}: a sheet spans more than the limit of {limits.MAX_CELLS:,} cells. "
            "Delete stray cells far from the table, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _load_sheets(upload: Upload) -> list[_Sheet]:
    import python_calamine as calamine

    def cell(value: Any) -> Any:
        return NotText("a spreadsheet error", value.value) if isinstance(value, calamine.CellError) else _cell(value)

    sheets = []
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(upload.data)) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ == calamine.SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                    merged_rows = [last_row for _, (last_row, _) in sheet.merged_cell_ranges]
                    sheets.append(_Sheet(about.name, [[cell(value) for value in row] for row in rows], merged_rows))
    except BaseException as error:
        # A panic in calamine's Rust code is no Exception, and its class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not is_panic and not isinstance(error, calamine.CalamineError | ValueError | OverflowError | OSError):
            raise
        raise InputError(f"{upload.name}: this is not a readable workbook. Save it again as .xlsx or CSV.") from None
    return sheets


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return NotText("a date or time", str(value))
    # A spreadsheet stores the 1 that was typed as 1.0.
    return Number(repr(value).removesuffix(".0"))
