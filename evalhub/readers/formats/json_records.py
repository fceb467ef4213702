"""JSON and JSON Lines."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from sys import intern
from typing import Any, NamedTuple

from metrics.errors import InputError

from .. import limits
from ..errors import UnplacedColumnsError
from ..schemas import Schema, plain_name
from ..table import NotText, Number, Table
from ..uploads import Upload
from ..wording import listed, quoted
from .text import check_line_count, decode_records, row_limit, split_lines, text_role

_WRAPPERS = {"data", "items", "rows", "records", "results", "outputs", "predictions", "references", "sources"}
# A text that is shorter than this may be a name, which many rows share.
_SHORT = 32
_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_DOCUMENT_START = re.compile(r'\s*(?:\[|\{[ \t]*\r?\n|\{\s*"data"\s*:\s*\[)')


class _RepeatedKeyError(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python's parser would keep the last of two equal keys and say nothing."""
    # Or each row would hold its own copy of every key, and of its system's name.
    record = {
        intern(key): intern(value) if type(value) is str and len(value) < _SHORT else value for key, value in pairs
    }
    if len(record) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


_EXACT = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=Number,
    parse_float=Number,
    parse_constant=lambda spelling: NotText("not a finite number", spelling),
)
# For finding the shape and the positions. int() refuses very long numbers, and float() does not.
_QUICK = json.JSONDecoder(parse_int=float)


class _Member(NamedTuple):
    key: str
    offset: int
    line: int


def read_json_lines(upload: Upload, schema: Schema) -> Table:
    """A row for each line. A whole JSON document under this extension is read as one."""
    text = decode_records(upload)
    if _DOCUMENT_START.match(text):
        return _read_document(upload.name, text, schema)
    lines = _lines_of(upload.name, text)
    del text
    return _read_lines(upload.name, lines, schema)


def read_json(upload: Upload, schema: Schema) -> Table:
    """A row for each entry. JSON Lines under this extension are read as such."""
    return _read_document(upload.name, decode_records(upload), schema)


def is_wrapper(key: str) -> bool:
    """Whether a document's entries are read from under this key, whatever stands beside it."""
    # A row can have a list of references or sources of its own.
    return plain_name(key) in _WRAPPERS - {"references", "sources"}


def _lines_of(file: str, text: str) -> list[str]:
    check_line_count(file, text, limits.MAX_ROWS)
    return split_lines(text)


def _read_lines(file: str, lines: list[str], schema: Schema) -> Table:
    """It empties `lines` as it goes, which halves the memory."""
    numbers = array("L", (number for number, line in enumerate(lines, 1) if line.strip()))
    limits.check_count(file, len(numbers), row_limit(schema), "rows")
    values = []
    if schema.preview_rows:
        del numbers[schema.preview_rows :]
    for number in numbers:
        try:
            values.append(_EXACT.decode(lines[number - 1]))
        except (ValueError, RecursionError) as error:
            raise _refusal(file, number, error) from None
        lines[number - 1] = ""
    return _table(file, "JSON Lines", schema, values, numbers)


def _read_document(file: str, text: str, schema: Schema) -> Table:
    try:
        shape = _QUICK.decode(text)
    except json.JSONDecodeError as error:
        # Many tools, such as Hugging Face's datasets, write JSON Lines under the name .json.
        if error.msg == "Extra data" and "\n" not in text[: error.pos].strip():
            return _read_lines(file, _lines_of(file, text), schema)
        raise _refusal(file, error.lineno, error) from None
    except RecursionError as error:
        raise _refusal(file, 1, error) from None
    if not isinstance(shape, list | dict):
        raise InputError(f"{file}: the JSON is a single value. Give a list with an entry for each row.")

    start = _skip(text, 0)
    holder = _Member("", start, text.count("\n", 0, start) + 1)
    remarks = []
    if isinstance(shape, dict) and _is_one_mapped_row(shape, schema):
        return _table(file, "JSON", schema, [_value(file, text, holder)], [holder.line])
    if isinstance(shape, dict) and (wrapper := _wrapping_key(shape)) is not None:
        holder = next(member for member in _members(file, text, holder) if member.key == wrapper)
        beside = [key for key in shape if key != wrapper]
        ignored = f", and ignored {listed(beside)}" if beside else ""
        remarks.append(f"Read the entries under {quoted(wrapper)}{ignored}.")
        shape = shape[wrapper]
    limits.check_count(file, len(shape), row_limit(schema), "rows")

    keyed = isinstance(shape, dict)
    if keyed and any(map(schema.knows, shape)):
        if all(isinstance(value, list | dict) for value in shape.values()):
            raise InputError(
                f"{file}: the JSON holds columns ({listed(shape)}), not rows. Give a list with an object for each "
                'row; in pandas that is to_json(orient="records").'
            )
        keyed = False
        members = [holder]
    else:
        members = _members(file, text, holder)
    del shape
    members = members[: schema.preview_rows]
    values = [_value(file, text, member) for member in members]
    ids = [member.key for member in members] if keyed else None
    table = _table(file, "JSON", schema, values, [member.line for member in members], ids, holder.key)
    table.counts_entries = True
    table.remarks += remarks
    return table


def _is_one_mapped_row(document: dict[str, Any], schema: Schema) -> bool:
    """Whether the user's paths start at the top of the document, as "tasks.test.values.*" does."""
    # Settings beside an object are no rows, but the user may find a path to some.
    is_mixed = len({isinstance(value, dict) for value in document.values()}) > 1
    if schema.preview_rows and is_mixed and _wrapping_key(document) is None:
        return True
    return any(name.split(".")[0] in document for name in schema.mapped_columns if "." in name)


def _wrapping_key(document: dict[str, Any]) -> str | None:
    """The key that holds the entries, where the object is not itself a row or a mapping from ids."""
    if len(document) == 1:
        [(key, value)] = document.items()
        wraps_list = isinstance(value, list) and not any(map(str.isdigit, key))
        return key if wraps_list or (isinstance(value, dict) and plain_name(key) in _WRAPPERS) else None
    keys = [
        key
        for key, value in document.items()
        if (isinstance(value, list) and value and isinstance(value[0], dict))
        or (isinstance(value, list | dict) and is_wrapper(key))
    ]
    lists = sum(isinstance(value, list) for key, value in document.items() if key not in keys)
    return keys[0] if len(keys) == 1 and not lists and "id" not in map(plain_name, document) else None


def _skip(text: str, offset: int) -> int:
    match = _BETWEEN_VALUES.match(text, offset)
    return match.end() if match else offset


def _members(file: str, text: str, holder: _Member) -> list[_Member]:
    """Where each member of a valid array or object starts, which the parser does not tell."""
    members: list[_Member] = []
    keys = set()
    previous = holder
    offset = _skip(text, holder.offset + 1)
    while text[offset] not in "]}":
        key = ""
        if text[holder.offset] == "{":
            key, end = _QUICK.raw_decode(text, offset)
            offset = _skip(text, end)
        previous = _Member(key, offset, previous.line + text.count("\n", previous.offset, offset))
        if text[holder.offset] == "{" and key in keys:
            raise _refusal(file, previous.line, _RepeatedKeyError(key))
        keys.add(key)
        members.append(previous)
        offset = _skip(text, _QUICK.raw_decode(text, offset)[1])
    return members


def _value(file: str, text: str, member: _Member) -> Any:
    try:
        return _EXACT.raw_decode(text, member.offset)[0]
    except (ValueError, RecursionError) as error:
        raise _refusal(file, member.line, error) from None


def _refusal(file: str, line: int, error: Exception) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        problem = (
            f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). "
            "Correct it: JSON has no comments, single quotes or commas after the last entry."
        )
    elif isinstance(error, _RepeatedKeyError):
        problem = f"the key {quoted(error.args[0])} is repeated. Keep only one."
    else:
        problem = "the JSON is nested too deeply. Flatten it."
    return InputError(f"{file}, line {line}: {problem}")


def _table(
    file: str,
    format: str,
    schema: Schema,
    values: list[Any],
    lines: Sequence[int],
    ids: list[str] | None = None,
    wrapper: str = "",
) -> Table:
    objects = bool(values) and isinstance(values[0], dict)
    for value, line in zip(values, lines, strict=True):
        if isinstance(value, dict) != objects:
            message = f"{file}, line {line}: some entries are objects and some are not. Write them all alike."
            raise UnplacedColumnsError(message, file)
    named = objects or schema.knows(wrapper)
    if values and not objects:
        column = wrapper if named else text_role(file, schema)
        values = [{column: value} for value in values]
    if ids is not None:
        for item_id, row, line in zip(ids, values, lines, strict=True):
            if row.setdefault("id", item_id) != item_id:
                raise InputError(f"{file}, line {line}: the entry under {quoted(item_id)} has another id. Keep one.")
    header = list(dict.fromkeys(chain.from_iterable(values)))
    return Table(file, format, header, {}, values, lines, has_header=named)
