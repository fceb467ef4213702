"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from evalhub.common.tables import unguarded
from metrics.errors import InputError

from .. import limits
from ..schemas import Schema, plain_name
from ..table import Table
from ..uploads import Upload
from ..wording import counted
from .grid import HEADER_SEARCH_ROWS, find_header, grid_table, no_header, widest_row
from .text import check_line_count, decode_records

_FORMATS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV"}
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_NUMBERED = re.compile(r"(.*?)(\d{1,18})")
_GUARD = re.compile(r"'[=+\-@]")
# Unlike these, a text stays as it is written, also with an apostrophe at its start.
_NAME_ROLES = {
    *("id", "system", "system_a", "system_b", "sample", "sample_a", "sample_b", "winner"),
    *("rater", "criterion", "metric", "rating_scale", "exclusion_reason"),
}
_QUOTE_FIX = 'Put such a text between quotes and double each quote inside it ("").'


def read_delimited(upload: Upload, schema: Schema) -> Table:
    """The table below the header, with whichever delimiter the header uses."""
    text = decode_records(upload)
    check_line_count(upload.name, text, limits.MAX_ROWS)
    lines = text.split("\n")
    if text.endswith("\n"):
        lines.pop()
    has_quotes = '"' in text
    has_guards = _GUARD.search(text) is not None
    del text
    if schema.given_header:
        sheet = _under_given_header(upload, lines, schema.given_header)
    else:
        delimiter, header_row = _find_layout(upload, lines, schema)
        sheet = _Delimited(upload.name, lines[header_row:], header_row + 1, delimiter)
    delimiter = sheet.delimiter
    if delimiter == "\t":
        sheet.quoting = has_quotes and sheet.has_quoted_cells()
        # Trying the quoted reading may have recorded some.
        sheet.multiline_rows.clear()

    records = sheet.records()
    header_line, header = next(records)
    named = max((number for number, cell in enumerate(header, 1) if cell.strip()), default=0)
    body = sheet.checked(records, named, len(header))
    table = grid_table(upload.name, _FORMATS[delimiter], schema, header_line, header[:named], body)
    table.point_may_group = delimiter == ";"
    table.has_guards = has_guards
    if delimiter == "\t" and has_quotes:
        table.remarks.append("Cells are quoted as in CSV." if sheet.quoting else "Quotes are kept as part of the text.")
    if sheet.spaced:
        table.remarks.append("Skipped the spaces after each separator, as the header has them too.")
    if sheet.multiline_rows:
        table.remarks.append(
            f"Quoted text runs over several lines in {counted(len(sheet.multiline_rows), 'row')}, first on line "
            f"{sheet.multiline_rows[0]}. If it should not, a quote there is unbalanced."
        )
    return table


def unguard_names(table: Table) -> None:
    """Our own CSV files put an apostrophe before a name that a spreadsheet would run."""
    if not table.has_guards:
        return
    columns = [table.column(role) for role in table.roles if role in _NAME_ROLES]
    changed = 0
    for row in table.rows:
        for column in columns:
            cell = row[column]
            if isinstance(cell, str) and unguarded(cell) != cell:
                row[column] = unguarded(cell)
                changed += 1
    if changed:
        table.remarks.append(f"Took off the apostrophe that keeps {counted(changed, 'name')} from being a formula.")


def _usual_delimiter(upload: Upload) -> str:
    return "," if upload.suffix == ".csv" else "\t"


def _under_given_header(upload: Upload, lines: list[str], names: Sequence[str]) -> "_Delimited":
    """The delimiter is the one that gives the first line a cell for each name."""
    usual = _usual_delimiter(upload)
    first_line = next((line for line in lines if line.strip()), "")
    # A single column must not swallow the others by way of a delimiter that the file lacks.
    delimiters = [usual] if len(names) == 1 else [usual, *_FORMATS]
    for delimiter in delimiters:
        cells = _split_loosely(first_line, delimiter)
        if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
            continue
        if list(map(plain_name, cells[: len(names)])) == list(map(plain_name, names)):
            header_row = lines.index(first_line)
            return _Delimited(upload.name, lines[header_row:], header_row + 1, delimiter)
        # The header says how the rows are written, so it is written like the first of them.
        is_quoted = all(map(_QUOTED_CELL.fullmatch, first_line.strip().split(delimiter)[: len(names)]))
        header = [f'"{name}"' if is_quoted else name for name in names] + [""] * (len(cells) - len(names))
        return _Delimited(upload.name, [delimiter.join(header), *lines], 0, delimiter)
    raise InputError(
        f"{upload.name}: the first row has {counted(len(_split_loosely(first_line, usual)), 'cell')}, but you named "
        f"{counted(len(names), 'column')}. Give one name for each, with commas between them."
    )


def _find_layout(upload: Upload, lines: list[str], schema: Schema) -> tuple[str, int]:
    """The delimiter that gives the most known column names, and the header's row."""
    usual = _usual_delimiter(upload)
    first = _split_loosely(lines[0], usual)
    # Below such a header, a line that looks like a better one lies within a quoted text.
    if len(first) > 1 and all(map(schema.knows, first)):
        return usual, 0
    headers = {}
    for delimiter in dict.fromkeys([usual, *_FORMATS]):
        top = [_split_loosely(line, delimiter) for line in lines[:HEADER_SEARCH_ROWS]]
        if header := find_header(top, schema):
            headers[delimiter] = header
    if not headers and schema.takes_any_header:
        first_line = next((line for line in lines if line.strip()), "")
        delimiter = max([usual, *_FORMATS], key=lambda each: len(_split_loosely(first_line, each)))
        return delimiter, widest_row([_split_loosely(line, delimiter) for line in lines[:HEADER_SEARCH_ROWS]]).row
    if not headers:
        raise no_header(upload.name, schema)
    delimiter = max(headers, key=lambda each: (headers[each].known_names, -headers[each].row))
    return delimiter, headers[delimiter].row


def _split_loosely(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


@dataclass
class _Delimited:
    file: str
    # From the header on.
    lines: list[str]
    first_line: int
    delimiter: str
    quoting: bool = True
    multiline_rows: list[int] = field(default_factory=list)

    @property
    def spaced(self) -> bool:
        """Whether the writer put a space after each delimiter. Otherwise a leading space belongs to the text."""
        header = self.lines[0].rstrip()
        return 0 < header.rstrip(self.delimiter).count(self.delimiter) <= header.count(f"{self.delimiter} ")

    def has_quoted_cells(self) -> bool:
        """Whether a TSV file is quoted like CSV, as pandas, R and Excel write it. In most, a quote is just text."""
        if _QUOTED_CELL.fullmatch(self.lines[0].strip().split("\t")[0]):
            return True
        if len({line.count("\t") for line in self.lines if line.strip()}) > 1:
            # Only tabs and line breaks inside quotes can explain rows of different widths.
            with suppress(InputError):
                if len({len(cells) for _, cells in self.records() if "".join(cells).strip()}) == 1:
                    return True
        spaced = self.spaced
        with_quotes = [
            cell.lstrip(" ") if spaced else cell
            for line in self.lines
            if '"' in line
            for cell in line.removesuffix("\r").split("\t")
            if '"' in cell
        ]
        return all(map(_QUOTED_CELL.fullmatch, with_quotes)) and any('""' in cell[1:-1] for cell in with_quotes)

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and its cells."""
        if not self.quoting:
            spaced = self.spaced
            for number, line in enumerate(self.lines, self.first_line):
                cells = line.removesuffix("\r").split(self.delimiter)
                yield number, [cell.lstrip(" ") for cell in cells] if spaced else cells
            return
        reader = csv.reader(
            (line + "\n" for line in self.lines), delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True
        )
        start = 0
        try:
            for cells in reader:
                if reader.line_num > start + 1:
                    self._check_multiline(start, cells)
                yield self.first_line + start, cells
                start = reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                problem = f"a text is over {limits.MAX_TEXT_CHARACTERS:,} characters. Shorten it, or close its quote."
            elif "new-line" in str(error):
                problem = f"a text has a lone CR character. {_QUOTE_FIX}"
            else:
                problem = f"a quote is not closed, or a text goes on after its closing quote. {_QUOTE_FIX}"
            raise InputError(f"{self.file}, line {self.first_line + start}: {problem}") from None

    def checked(
        self, records: Iterator[tuple[int, list[str]]], named: int, header_width: int
    ) -> Iterator[tuple[int, list[str]]]:
        """The rows, refusing any whose cells do not line up with the `named` columns."""
        widths: set[int] = set()
        for line, cells in records:
            usual = len(cells) == named and named in widths
            if not usual and "".join(cells).strip():
                widths.add(len(cells))
                # Spare delimiters may end the header or every row. Ending one row only, it was part of a text.
                regular = widths <= {named, header_width} or (len(widths) == 1 and 1 < named < len(cells))
                if not regular or "".join(cells[named:]).strip():
                    raise InputError(
                        f"{self.file}, line {line}: the row has {counted(len(cells), 'cell')}, which does not fit the "
                        f"{counted(named, 'column')} of the header or the rows above. A cell is missing, or a text "
                        f"holds a separator or a line break. {_QUOTE_FIX}"
                    )
            yield line, cells

    def _check_multiline(self, start: int, cells: list[str]) -> None:
        """Two stray quotes are valid CSV that swallows the rows between them. The next id in the text betrays it."""
        line = self.first_line + start
        self.multiline_rows.append(line)
        following = self.lines[start + 1].split(self.delimiter)
        if len(cells) < 2 or len(following) < len(cells) or len(cells[0]) > limits.MAX_NAME_CHARACTERS:
            return
        own = _NUMBERED.fullmatch(cells[0])
        next_id = _NUMBERED.fullmatch(following[0])
        if own and next_id and own[1] == next_id[1] and int(own[2]) + 1 == int(next_id[2]):
            raise InputError(
                f"{self.file}, line {line}: a quote is not closed, so line {line + 1} would become part of this text. "
                f"{_QUOTE_FIX} If the text really holds that line, use JSON Lines."
            )
