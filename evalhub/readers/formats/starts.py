"""The start of a large file as a well-formed file of its own, for which the rest is never unpacked."""

import io
import re

from metrics.errors import InputError

from ..schemas import Schema
from ..uploads import Upload, zip_members
from . import choose_reader, is_other_format
from .delimited import read_delimited
from .json_records import is_wrapper, read_json, read_json_lines
from .plain import read_plain
from .text import decode, peek
from .xlsx import read_xlsx

# A file is large if it is so many times its start. Reading the start as well then costs little.
_LARGE = 8
# A string, which the start's end may cut short, or a mark outside strings.
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{},]', re.DOTALL)
_CLOSERS = {"[": "]", "{": "}"}
_ROW_END = re.compile(rb"</(\w+:)?row>")
# A workbook's texts are mostly in one part, which is needed whole.
_MOST_SHARED_BYTES = 20_000_000
_LONGEST_CHARACTER = 4


def start_of(upload: Upload, schema: Schema, size: int) -> Upload | None:
    """The whole rows within the first `size` bytes. None if the file is small, or they may not show how it is read."""
    if is_other_format(upload):
        return None
    reader = choose_reader(upload, schema)
    if reader is read_xlsx:
        return _start_of_workbook(upload, size)
    is_json = reader in (read_json, read_json_lines)
    if not (is_json or reader in (read_plain, read_delimited)) or len(upload.start(_LARGE * size)) < _LARGE * size:
        return None
    text = peek(upload, size)
    if "\0" in text or "\ufffd" in text[:-_LONGEST_CHARACTER]:
        _refuse_invalid_text(upload, size)
    if is_json:
        text = _whole_entries(text)
    elif reader is read_delimited:
        text = _whole_records(text)
    else:
        text = _whole_lines(text)
    return upload.holding(text.encode()) if text.strip() else None


def _refuse_invalid_text(upload: Upload, size: int) -> None:
    # One of these lengths ends between two characters. If none does, the fault is the file's.
    faults = []
    for end in range(size, size + _LONGEST_CHARACTER):
        try:
            decode(upload.holding(upload.start(end)))
        except InputError as error:
            faults.append(error)
        else:
            return
    raise faults[0]


def _whole_lines(text: str) -> str:
    return text[: text.rfind("\n") + 1]


def _whole_records(text: str) -> str:
    """A line break after an odd number of quotes may be within a cell."""
    end = 0
    offset = 0
    quotes = 0
    for line in text.split("\n")[:-1]:
        offset += len(line) + 1
        quotes += line.count('"')
        if quotes % 2 == 0:
            end = offset
    return text[:end]


def _whole_entries(text: str) -> str:
    """Up to the last comma between two entries, with the brackets closed."""
    closers: list[str] = []
    key = ""
    end = 0
    ending = ""
    for token in _JSON_TOKEN.finditer(text):
        mark = token[0]
        if mark in _CLOSERS:
            closers.append(_CLOSERS[mark])
        elif mark in ("]", "}"):
            del closers[-1:]
        if not closers:
            # A value has ended and the file goes on, so it is JSON Lines.
            return _whole_lines(text)
        if mark.startswith('"') and closers == ["}"]:
            key = mark.strip('"')
        if mark == "," and (len(closers) == 1 or (len(closers) == 2 and is_wrapper(key))):
            end = token.start()
            ending = "".join(reversed(closers))
    # After a few settings, one long value may hold the entries. Only the whole document shows which.
    return text[:end] + ending if end > len(text) // 2 else ""


def _start_of_workbook(upload: Upload, size: int) -> Upload | None:
    import zipfile

    parts = zip_members(upload.holding(upload.data))
    long_sheets = [
        path for path, part in parts if path.parent.name == "worksheets" and (part.size or 0) >= _LARGE * size
    ]
    if not long_sheets or sum(part.size or 0 for path, part in parts if path not in long_sheets) > _MOST_SHARED_BYTES:
        return None
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w") as archive:
        for path, part in dict(parts).items():
            xml = _whole_sheet_rows(part.start(size)) if path in long_sheets else part.data
            if xml is None:
                return None
            archive.writestr(str(path), xml)
    return upload.holding(workbook.getvalue())


def _whole_sheet_rows(xml: bytes) -> bytes | None:
    ends = list(_ROW_END.finditer(xml))
    if not ends:
        return None
    prefix = ends[-1][1] or b""
    return xml[: ends[-1].end()] + b"</%ssheetData></%sworksheet>" % (prefix, prefix)
