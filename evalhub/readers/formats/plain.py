"""Plain text: one item a line."""

import re

from metrics.errors import InputError

from .. import limits
from ..parsed import Caution
from ..schemas import Schema
from ..table import Table
from ..uploads import Upload
from .text import check_line_count, decode, split_lines, text_role


def read_plain(upload: Upload, schema: Schema) -> Table:
    """A table of one column, with cautions if the lines look like another format."""
    role = text_role(upload.name, schema)
    text = decode(upload)
    check_line_count(upload.name, text, limits.MAX_ITEMS)
    if text.endswith("\r") and text.count("\r") > 1 and "\n" not in text:
        raise InputError(f"{upload.name}, line 1: the lines end in CR alone. Save the file with LF or CRLF line ends.")
    lines = split_lines(text)
    table = Table(
        upload.name,
        "plain text, one item a line",
        header=[role],
        roles={role: [role]},
        rows=[{role: line} for line in lines],
        lines=range(1, len(lines) + 1),
        has_header=False,
    )
    if all("\t" in line for line in lines):
        table.remarks.append(Caution("Every line has a tab. To read columns, add a header and name the file .tsv."))
    if lines and all(map(schema.knows, re.split("[,;\t]", lines[0]))):
        table.remarks.append(
            Caution("Line 1 looks like a header, but was read as a text. For a table, name the file .csv.")
        )
    if len(lines) == 1 and "\r" in lines[0]:
        table.remarks.append(Caution("A lone CR does not end a line. If it should, save the file with LF line ends."))
    return table
