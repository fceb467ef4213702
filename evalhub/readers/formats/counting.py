"""Counting a file's rows piece by piece, so that one with too many is refused before it is loaded."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..uploads import Upload
from .grid import HEADER_SEARCH_ROWS
from .text import peek, peek_through

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},\n'))
_DEPTH_CHANGES = np.zeros(256, np.int8)
_DEPTH_CHANGES[list(b"[{")] = 1
_DEPTH_CHANGES[list(b"]}")] = -1
# An object with no more keys than this wraps the entries, and is no mapping from ids.
_WRAPPER_KEYS = 20
_FIRST_BYTES = 1000


def check_lines(upload: Upload, most_lines: int, most_rows: int | None = None) -> None:
    """With `most_rows`, the filled lines are a table's rows, until a quote appears that may join some."""
    lines = 0
    rows = 0
    has_quotes = False
    for piece in peek_through(upload):
        lines += piece.count("\n")
        limits.check_count(upload.name, lines, most_lines, "lines")
        has_quotes = has_quotes or '"' in piece
        if most_rows and not has_quotes:
            codes = np.frombuffer(piece.encode().translate(None, b" \t\r,;"), np.uint8)
            ends_line = codes == ord("\n")
            rows += int(np.count_nonzero(ends_line[1:] & ~ends_line[:-1]))
            limits.check_count(upload.name, rows - HEADER_SEARCH_ROWS, most_rows, "rows")


def check_json_size(upload: Upload, most_rows: int) -> None:
    """For a document or JSON Lines. The counts are never too high, and the reader makes the exact ones."""
    is_object = peek(upload, _FIRST_BYTES).lstrip().startswith("{")
    depth = 0
    # The values that have ended at the top, as each line of JSON Lines does.
    documents = 0
    line_ends = 0
    entries = 0
    wrapped_entries = 0
    for marks in _marks(upload):
        changes = _DEPTH_CHANGES[marks]
        depths = depth + changes.cumsum(dtype=np.int32)
        depth = int(depths[-1])
        documents += int(np.count_nonzero((depths == 0) & (changes < 0)))
        line_ends += int(np.count_nonzero((depths == 0) & (marks == ord("\n"))))
        is_comma = marks == ord(",")
        entries += int(np.count_nonzero(is_comma & (depths == 1)))
        wrapped_entries += int(np.count_nonzero(is_comma & (depths == 2)))
        if documents > 1:
            rows = documents
        elif is_object and entries < _WRAPPER_KEYS:
            rows = wrapped_entries
        else:
            rows = entries
        limits.check_count(upload.name, rows, most_rows, "rows")
        limits.check_count(upload.name, line_ends, limits.MAX_ROWS, "lines")


def _marks(upload: Upload) -> Iterator[NDArray[np.uint8]]:
    """The brackets, commas and line ends that are outside strings, in arrays that are not empty."""
    # The quote of a string that is still open, and the backslash of an escape that is, go on to the next piece.
    carried = b""
    for piece in peek_through(upload):
        data = carried + piece.encode()
        if b"\\" in data:
            data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
        marks = np.frombuffer(data.translate(None, _NOT_STRUCTURE), np.uint8)
        is_quote = marks == ord('"')
        in_string = np.logical_xor.accumulate(is_quote)
        carried = b'"' if len(marks) and in_string[-1] else b""
        if data.endswith(b"\\"):
            carried += b"\\"
        outside = marks[~(in_string | is_quote)]
        if len(outside):
            yield outside
