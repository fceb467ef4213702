"""How the files of another tool are described."""

from collections.abc import Callable
from dataclasses import dataclass

from ..mapping import ColumnMapping
from ..paths import FIRST_ROWS, find_path
from ..schemas import Schema, UploadKind
from ..table import Table
from ..uploads import Upload


@dataclass(frozen=True)
class KnownFormat:
    """A tool's file: how it is recognised, and what a user would otherwise have to say about it."""

    name: str
    maker: str
    # Columns or paths that its first rows all together have. They also show which row of a sheet is its header.
    columns: tuple[str, ...]
    # For each kind of upload that it can be. Roles that a mapping leaves open are found by the columns' names.
    mappings: dict[UploadKind, ColumnMapping]
    # The columns that stay beside the mapped ones, as keys, fields or criteria. None: all of them.
    other_columns: tuple[str, ...] | None = None
    # A further test, where the columns do not suffice. It may be given the first rows alone.
    confirm: Callable[[Table], bool] | None = None
    # For what a mapping cannot say. It changes the table in place, or refuses it, before the mapping is applied.
    prepare: Callable[[Table, UploadKind], None] | None = None
    # For a mapping that depends on the file's columns. It comes after `prepare`, and gets the user's mapping.
    # A format that has one applies whatever the user maps, since it also decides which rows count.
    imply: Callable[[Table, UploadKind, ColumnMapping], ColumnMapping] | None = None
    # For a file that is no table, such as a log. It gives a table with `columns`, or None for any other file.
    # It sees every upload, so it looks at `Upload.start`, and leaves `Upload.data` alone unless the file is its own.
    read: Callable[[Upload, Schema], Table | None] | None = None

    def describes(self, table: Table) -> bool:
        """Whether the table is in this format."""
        first_rows = table.rows[:FIRST_ROWS]
        if not all(find_path(table, name, first_rows) for name in self.columns):
            return False
        return self.confirm is None or self.confirm(table)
