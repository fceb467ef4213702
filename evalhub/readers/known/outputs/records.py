"""What the descriptions of several tools share: looking into their JSON, and at the start of a file."""

import re
from dataclasses import replace
from typing import Any

from ...formats.json_records import read_json
from ...key_columns import key_text
from ...paths import CellPath
from ...schemas import Schema
from ...table import Table
from ...uploads import Upload
from ..openings import opening

_SECOND_OBJECT = re.compile(r"\}\r?\n\{")


def at(cell: Any, path: str) -> Any:
    """The value at a dotted path, or None where the cell has another shape."""
    return CellPath("cell", tuple(path.split("."))).value({"cell": cell})


def list_at(cell: Any, path: str) -> list[Any]:
    """The entries of the list at a dotted path. Anything else has none."""
    return at(cell, f"{path}.*") or []


def word_at(cell: Any, path: str) -> str:
    """A name, number or status at a dotted path, as text. A missing one is ""."""
    return key_text(at(cell, path))


def has_named_roles(table: Table, schema: Schema, *roles: str) -> bool:
    """Whether a column has the clear name of one of these roles, which makes the table the user's own."""
    clear_names = replace(schema, roles={role: schema.roles[role][:1] for role in roles})
    return any(clear_names.knows(column) for column in table.header)


def has_own_paths(schema: Schema, key: str) -> bool:
    """Whether the user gives paths from this key at the top of a document, and so has no use for our columns."""
    return any(name.startswith(f"{key}.") for name in schema.mapped_columns)


def json_object(upload: Upload, schema: Schema, key: str) -> dict[str, Any] | None:
    """The whole of a .json file that is one object with this key near its start. The upload keeps its bytes."""
    if upload.suffix != ".json":
        return None
    start = opening(upload).lstrip()
    is_json_lines = _SECOND_OBJECT.search(start) is not None
    if not start.startswith("{") or is_json_lines or not re.search(rf'"{key}"\s*:\s*[\[{{]', start):
        return None
    return whole_json(upload.holding(upload.data), schema, key)


def whole_json(upload: Upload, schema: Schema, *keys: str) -> dict[str, Any] | None:
    """The object that a file holds, if it has one of these keys."""
    # A path that starts at the top of a document makes one row of it.
    rows = read_json(upload, replace(schema, mapped_columns=tuple(f"{key}.0" for key in keys))).rows
    return rows[0] if len(rows) == 1 and rows[0].keys() & keys else None


def entry_table(upload: Upload, format: str, rows: list[dict[str, Any]], unit: str) -> Table:
    """A table of rows from deep within a document. Messages count them, as in "sample 3"."""
    header = list(dict.fromkeys(column for row in rows for column in row))
    return Table(upload.name, format, header, {}, rows, range(1, len(rows) + 1), unit=unit)
