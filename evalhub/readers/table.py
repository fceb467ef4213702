"""The one shape that every format is read into."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalhub.common.controls import column_control
from metrics.errors import InputError

from .errors import UnplacedColumnsError
from .wording import listed, quoted


class Number(str):
    """A number that the format itself marks as one, in the file's own spelling."""

    __slots__ = ()


@dataclass(frozen=True)
class NotText:
    """A cell whose text is lost, such as a spreadsheet's date or error, or NaN in JSON."""

    kind: str
    spelling: str


@dataclass
class Table:
    """A file's rows, with the line of each, the roles of its columns, and remarks on how it was read."""

    file: str
    format: str
    header: list[str]
    roles: dict[str, list[str]]
    # A cell is a str, Number or NotText. From JSON it can also be absent, None, a bool, a list or a dict.
    rows: list[dict[str, Any]]
    lines: Sequence[int]
    remarks: list[str] = field(default_factory=list)
    # False where the column names are ours and not the file's.
    has_header: bool = True
    # A JSON document can be all on one line, so its messages count entries too.
    counts_entries: bool = False
    # Semicolons between cells suggest a country where 1.234 is a whole number.
    point_may_group: bool = False
    unnamed_columns: frozenset[str] = frozenset()
    # What `lines` counts.
    unit: str = "line"
    # The columns by which rows were matched with items.
    key_columns: set[str] = field(default_factory=set)
    # The columns by which rows were chosen. They are no criteria.
    filter_columns: set[str] = field(default_factory=set)
    # Once rows have been dropped or multiplied: the number of each row's entry in a JSON document.
    entries: Sequence[int] = ()
    # Where each row of the file became several: the columns that they take their values from, in turn.
    stacked_columns: Sequence[str] = ()
    # For the notes: where a role's values come from, if its column is not the file's own.
    role_origins: dict[str, str] = field(default_factory=dict)
    # Whether a cell may start with the apostrophe that keeps a spreadsheet from running it.
    has_guards: bool = False
    # Sentences that end a refusal of the columns, where the file may have been read in the wrong format.
    format_advice: str = ""

    def keep_rows(self, rows: Sequence[int]) -> None:
        """Keep only these rows, each with its place in the file."""
        if self.counts_entries:
            self.entries = [self._entry(row) for row in rows]
        self.rows = [self.rows[row] for row in rows]
        self.lines = [self.lines[row] for row in rows]

    def add_column(self, column: str, values: Iterable[Any]) -> None:
        """Add a column with a value for each row, or replace the one of that name."""
        for row, value in zip(self.rows, values, strict=True):
            row[column] = value
        if column not in self.header:
            self.header.append(column)

    def drop_columns(self, columns: Collection[str]) -> None:
        """Take these columns out of the header and the rows."""
        self.header = [column for column in self.header if column not in columns]
        for column in columns:
            for row in self.rows:
                row.pop(column, None)

    def free_name(self, name: str) -> str:
        """A name for a new column, as near to this one as the header allows."""
        while name in self.header:
            name = f"given {name}"
        return name

    def _entry(self, row: int) -> int:
        return self.entries[row] if self.entries else row + 1

    def where(self, row: int) -> str:
        """The file and the line of a row, with which a message starts."""
        return f"{self.file}, {self.line(row)}"

    def line(self, row: int) -> str:
        """A row's place in the file, such as "line 3 (entry 2)"."""
        place = f"{self.unit} {self.lines[row]}"
        if self.counts_entries:
            place += f" (entry {self._entry(row)})"
        if self.stacked_columns:
            place += f", column {quoted(self.stacked_columns[row % len(self.stacked_columns)])}"
        return place

    def refusal(self, row: int, message: str) -> InputError:
        """An error that names the row's file and line, for the caller to raise."""
        return InputError(f"{self.where(row)}: {message}")

    def cells(self, column: str) -> list[Any]:
        """A column's cell in each row, and None where a row lacks it."""
        return [row.get(column) for row in self.rows]

    def column(self, role: str) -> str:
        """The first column that has the role. The file is refused if none has."""
        if role not in self.roles:
            raise UnplacedColumnsError(
                f'{self.file}: there is no {role} column, only {listed(self.header)}. Add one named "{role}", '
                f"or say which column holds it with {column_control(role)}.{self.format_advice}",
                self.file,
            )
        return self.roles[role][0]

    def other_columns(self) -> list[str]:
        """The columns without a role, in the header's order."""
        taken = {column for columns in self.roles.values() for column in columns}
        return [column for column in self.header if column not in taken]

    def notes(self, *, keeps_fields: bool = False) -> list[str]:
        """What was understood, for the upload preview. `keeps_fields` says what became of columns without a role."""
        notes = [f"Read as {self.format}."]
        if self.has_header and self.roles:
            origins = {role: listed(columns) for role, columns in self.roles.items()} | self.role_origins
            notes.append("Took " + "; ".join(f"{origin} as {role}" for role, origin in origins.items()) + ".")
        others = [column for column in self.other_columns() if keeps_fields or not self._is_used(column)]
        if self.has_header and others:
            notes.append(f"{'Kept as fields' if keeps_fields else 'Ignored'}: {listed(others)}.")
        return [type(note)(f"{self.file}: {note}") for note in notes + self.remarks]

    def _is_used(self, column: str) -> bool:
        """Whether the column, or a path into it, served to match or choose rows, or has a role."""
        used = self.key_columns.union(self.filter_columns, *self.roles.values())
        return any(key == column or key.startswith(f"{column}.") for key in used)

    def label(self, column: str) -> str:
        """A column as a message gives it: in quotes only if the name is the file's own."""
        return quoted(column) if self.has_header else f"the {column}"


@dataclass
class SegmentTable(Table):
    """Rows from WMT XML, which says itself which of its source segments each row belongs to."""

    segments: Sequence[int] = ()
    # Each segment's source, and what its document says of itself.
    segment_rows: list[dict[str, Any]] = field(default_factory=list)
    segment_lines: Sequence[int] = ()
    language: str | None = None

    def source_table(self) -> Table:
        """A row for each segment. It shares this table's remarks."""
        header = list(dict.fromkeys(name for row in self.segment_rows for name in row))
        return Table(
            self.file, self.format, header, {}, self.segment_rows, self.segment_lines, self.remarks, has_header=False
        )
