"""Lists of edges or of nodes. Unlike other tables they often have no header, and millions of rows."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Any

from metrics.errors import InputError

from .. import limits
from ..formats import read_table, refuse_other_formats
from ..formats.counting import check_lines
from ..formats.grid import HEADER_SEARCH_ROWS
from ..formats.markup import is_json
from ..formats.text import decode_records, split_lines
from ..numbers import is_number
from ..parsed import Caution
from ..schemas import Schema
from ..table import Table
from ..uploads import Upload
from ..wording import counted, listed, quoted

# A node may be called #tag.
_COMMENT = re.compile(r"[#%]+(?:\s|$)")
_COUNT = re.compile(r"[0-9]{1,18}")
_FORMATS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", " ": "columns with spaces between them"}
# NetworkX ends each line with the edge's attributes.
_ATTRIBUTES = re.compile(r"(?m)(?<=\S)[ \t,;]\{(?:'[^\n]*)?\}\r?$")


@dataclass
class Columns(Table):
    """Kept by column, which takes a fraction of the memory. `rows` only has their number."""

    columns: dict[str, list[str]] = field(default_factory=dict)

    def cells(self, column: str) -> list[Any]:
        """The stored list itself, and no copy."""
        return self.columns[column]


def read_list(upload: Upload, schema: Schema, unnamed: tuple[str, str, str]) -> Table:
    """Without a header, the columns have the roles `unnamed`. The first two are needed."""
    if upload.suffix in (".xlsx", ".parquet", ".json", ".jsonl", ".ndjson") or is_json(upload):
        return read_table(upload, schema)
    refuse_other_formats(upload)
    check_lines(upload, limits.MAX_ROWS)
    text = decode_records(upload)
    lines = split_lines(_ATTRIBUTES.sub("", text) if "}" in text else text)
    start, delimiter, header = _find_header(lines, schema, unnamed[:2])
    # Under a header, nothing is a comment unless the header is one.
    comments = not header or lines[start - 1].startswith(("#", "%"))
    kept = [bool(line.strip(" \t,;")) and not (comments and _COMMENT.match(line)) for line in lines[start:]]
    numbers = list(compress(range(start + 1, len(lines) + 1), kept))
    body = list(compress(lines[start:], kept))
    if not body:
        raise InputError(f"{upload.name}: the file has no rows of data. Check that it was saved completely.")
    delimiter = delimiter or _usual_delimiter(upload.suffix, body[:HEADER_SEARCH_ROWS])
    remarks: list[str] = []
    if not header and "target" in unnamed and _is_count_line(f"{upload.name}, line {numbers[0]}", body, delimiter):
        remarks.append(f"Took line {numbers[0]}, {quoted(body[0])}, as the numbers of nodes and edges.")
        del numbers[0], body[0]
    usual_names = [*unnamed, "time"]
    width = len(_filled(header or _split(body[0], delimiter)))
    if not header and not 2 <= width <= len(usual_names):
        raise InputError(
            f"{upload.name}, line {numbers[0]}: the row has {counted(width, 'cell')}. Give two, or add a header such "
            f"as: {schema.example_header}. Names with spaces need tabs or commas between them."
        )
    columns = _columns(upload.name, body, numbers, delimiter, width)
    names = [name.strip() or f"column {at}" for at, name in enumerate(header or usual_names, 1)][:width]
    if len(set(names)) < width:
        raise InputError(f"{upload.name}, line {start}: two columns have the same name. Rename one.")
    if start > 1:
        remarks.append(f"Skipped {counted(start - 1, 'line')} above the header.")
    if not header and _starts_with_headings(columns):
        remarks.append(f"Took the first row, {listed([cells.pop(0) for cells in columns])}, as a header.")
        del numbers[0]
    elif not header:
        remarks.append(_headerless_note(upload, schema, columns))
    roles = schema.match(upload.name, names) if header else {name: [name] for name in names if name in schema.roles}
    table = Columns(upload.name, _FORMATS[delimiter], names, roles, [{}] * len(numbers), numbers, remarks, bool(header))
    table.columns = dict(zip(names, columns, strict=True))
    table.point_may_group = delimiter == ";"
    if header and header[0] in columns[0]:
        for row, pair in enumerate(zip(*columns[:2], strict=True)):
            if list(pair) == header[:2]:
                raise table.refusal(row, "the header appears again. Remove this row.")
    return table


def _is_count_line(where: str, body: list[str], delimiter: str) -> bool:
    """Whether the first row gives the numbers of nodes and edges, as in "5 6", or "5 5 6" for a matrix."""
    first = [cell.strip() for cell in _filled(_split(body[0], delimiter))]
    is_square = len(first) == 3 and first[0] == first[1]
    if not (len(first) == 2 or is_square) or not all(map(_COUNT.fullmatch, first)):
        return False
    node_count = int(first[0])
    edge_count = int(first[-1])
    # Each edge may be given in both directions.
    if not edge_count or len(body) - 1 not in (edge_count, 2 * edge_count):
        return False
    nodes = {cell.strip() for line in islice(body, 1, None) for cell in _split(line, delimiter)[:2]}
    if len(nodes) > node_count:
        return False
    has_numbers = all(map(_COUNT.fullmatch, nodes))
    if has_numbers and len(nodes) < node_count and max(map(int, nodes), default=0) > node_count:
        return False
    could_be_edge = has_numbers and not is_square and (edge_count <= node_count or first[1] in nodes)
    if could_be_edge:
        raise InputError(
            f"{where}: {quoted(body[0])} could be an edge, or the numbers of nodes and edges. If it is the numbers, "
            "remove it. If it is an edge, add a header above it, such as: source, target."
        )
    return True


def _headerless_note(upload: Upload, schema: Schema, columns: list[list[str]]) -> str:
    """Two names that come nowhere else may be a header that we do not know."""
    first = [cells[0] for cells in columns[:2]]
    uses = (sum(cells.count(name) for cells in columns[:2]) for name in first)
    if upload.suffix in (".csv", ".tsv") and all(count == 1 for count in uses):
        return Caution(f"Took the first row, {listed(first)}, as data. A header is: {schema.example_header}.")
    return "It has no header."


def _split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(delimiter.strip(" ") or None)
    try:
        return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        # In most TSV files, a quote is just text.
        return line.split(delimiter.strip(" ") or None)


def _filled(cells: list[str]) -> list[str]:
    return cells[: max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)]


def _find_header(lines: list[str], schema: Schema, needed: Iterable[str]) -> tuple[int, str, list[str]]:
    """How many lines it and its title take, its delimiter, and its cells."""
    for number, line in enumerate(lines[:HEADER_SEARCH_ROWS], 1):
        for delimiter in _FORMATS:
            cells = _split(line.lstrip("#% "), delimiter)
            # What stands above it must not be data.
            above = (each for each in lines[: number - 1] if not each.startswith(("#", "%")))
            has_data_above = any(len(_filled(_split(each, delimiter))) == len(_filled(cells)) for each in above)
            if not has_data_above and all(any(schema.is_name_of(role, cell) for cell in cells) for role in needed):
                # A comment's spacing says nothing about the rows.
                return number, "" if line.startswith(("#", "%")) else delimiter, cells
    return 0, "", []


def _usual_delimiter(suffix: str, lines: list[str]) -> str:
    order = "\t;, " if suffix != ".csv" else ";,\t "
    for delimiter in order:
        if all(len(_filled(_split(line, delimiter))) > 1 for line in lines):
            return delimiter
    return next((delimiter for delimiter in order if delimiter in lines[0]), " ")


def _columns(file: str, body: list[str], numbers: list[int], delimiter: str, width: int) -> list[list[str]]:
    flat: list[str] = []
    for number, line in zip(numbers, body, strict=True):
        cells = _split(line, delimiter)
        if len(cells) != width and (len(cells) < width or len(_filled(cells)) > width):
            raise InputError(
                f"{file}, line {number}: {quoted(line)} has {counted(len(_filled(cells)), 'cell')}, and the rows need "
                f"{width}. Put a name that holds a separator between quotes. If the file is an adjacency list, name it "
                ".adjlist."
            )
        flat += cells[:width]
    return [flat[at::width] for at in range(width)]


def _starts_with_headings(columns: list[list[str]]) -> bool:
    """Words above nothing but numbers."""
    below = (cell for cells in columns[:2] for cell in set(islice(cells, 1, None)))
    words = len(columns[0]) > 1 and not any(is_number(cells[0]) for cells in columns)
    return words and all(cell.strip().isdecimal() for cell in below)
