"""A look at a file's first rows, for a page on which the user gives each column its role."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from metrics.errors import InputError

from .column_patterns import expand_pattern
from .errors import UnplacedColumnsError
from .known import recognise
from .mapping import IGNORE, NO_MAPPING, ColumnMapping
from .paths import FIRST_ROWS, find_path, list_paths
from .roles import apply_format, assign_roles, offered_roles, read_unmapped_table, unwanted_columns
from .schemas import UPLOAD_SCHEMAS, Schema, UploadKind
from .table import NotText, SegmentTable, Table
from .uploads import Budget, Upload, open_files
from .wording import printable

_SHOWN_ROWS = 5
_SHOWN_CHARACTERS = 200
# JSON can spell half a character in a key, which no page can show.
_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class FileShape:
    """What the menus over a file's columns need. `dataclasses.asdict` makes JSON of it."""

    file: str
    format: str
    # Each column, followed by the paths into it. Empty for plain text and WMT XML, which have nothing to map.
    columns: list[str]
    # The first rows, with a short text for each of `columns`.
    rows: list[list[str]]
    roles: list[str]
    # The role of each column that has one.
    guesses: dict[str, str]
    # The name of the known format, or "".
    known_format: str
    # The same for files of one kind of upload with the same columns, in whichever order.
    digest: str
    # Who makes the tool that writes the known format, or "".
    maker: str = ""


def describe_files(files: Sequence[Path], kind: UploadKind, mapping: ColumnMapping = NO_MAPPING) -> list[FileShape]:
    """The shape of each file, and of each file in a zip, also where its columns cannot be placed.

    Args:
        files: Tables or JSON. Of CSV, TSV, JSON Lines and Parquet, only the first rows are parsed.
        kind: What the files are uploaded as.
        mapping: What the user has said so far, which the guesses follow. Its conditions are not applied.
    """
    schema = replace(UPLOAD_SCHEMAS[kind], preview_rows=FIRST_ROWS)
    return [_describe(upload, schema, mapping) for upload in open_files(files, Budget())]


def _describe(upload: Upload, schema: Schema, mapping: ColumnMapping) -> FileShape:
    table = read_unmapped_table(upload, schema, mapping)
    digest = hashlib.sha256(json.dumps([schema.kind, sorted(table.header)]).encode()).hexdigest()
    roles = offered_roles(schema)
    if isinstance(table, SegmentTable) or (table.roles and not table.has_header):
        return FileShape(table.file, table.format, [], [], roles, {}, "", digest)

    known = recognise(table, schema, mapping)
    if known:
        # What is wrong with a row is said when the file is read. The menus are wanted all the same.
        with suppress(InputError):
            mapping = apply_format(table, schema, known, mapping)
    with suppress(InputError):
        mapping = expand_pattern(table, schema, mapping)
    names = [name for name in (*list_paths(table), *mapping.mapped_columns) if not _SURROGATE.search(name)]
    paths = {name: path for name in names if (path := find_path(table, name, table.rows))}
    rows = [[_shown(path.value(row)) for path in paths.values()] for row in table.rows[:_SHOWN_ROWS]]
    table.drop_columns(unwanted_columns(table, mapping, known))
    guesses = {column: role for column, role in _guesses(table, schema, mapping).items() if column in paths}
    shape = FileShape(table.file, table.format, list(paths), rows, roles, guesses, "", digest)
    return replace(shape, known_format=known.name, maker=known.maker) if known else shape


def _guesses(table: Table, schema: Schema, mapping: ColumnMapping) -> dict[str, str]:
    """Role by role, so that two columns that could each have one role leave only that one open."""
    columns_by_role = dict(mapping.columns)
    for role, names in schema.roles.items():
        with suppress(UnplacedColumnsError):
            columns_by_role |= assign_roles(table, replace(schema, roles={role: names}), mapping)
    # A column that also has another role, as from a pattern, is read and not ignored.
    ignored = dict.fromkeys(columns_by_role.pop(IGNORE, []), IGNORE)
    return ignored | {column: role for role, columns in columns_by_role.items() for column in columns}


def _shown(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, NotText):
        text = cell.spelling
    elif isinstance(cell, list):
        text = f"[{len(cell):,} in a list]"
    elif isinstance(cell, dict):
        text = "{" + ", ".join(map(str, cell)) + "}"
    else:
        text = str(cell)
    return printable(text[:_SHOWN_CHARACTERS])
