"""The one shape that every format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from metrics.errors import InputError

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

    def where(self, row: int) -> str:
        return f"{self.file}, {self.line(row)}"

    def line(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}" + (f" (entry {row + 1})" if self.counts_entries else "")

    def refusal(self, row: int, message: str) -> InputError:
        return InputError(f"{self.where(row)}: {message}")

    def cells(self, column: str) -> list[Any]:
        return [row.get(column) for row in self.rows]

    def column(self, role: str) -> str:
        if role not in self.roles:
            raise InputError(
                f'{self.file}: there is no {role} column, only {listed(self.header)}. Add one named "{role}", '
                "or rename the column that holds it."
            )
        return self.roles[role][0]

    def other_columns(self) -> list[str]:
        taken = {column for columns in self.roles.values() for column in columns}
        return [column for column in self.header if column not in taken]

    def notes(self, *, keeps_fields: bool = False) -> list[str]:
        """What was understood, for the upload preview. `keeps_fields` says what became of columns without a role."""
        notes = [f"Read as {self.format}."]
        if self.has_header and self.roles:
            notes.append("Took " + "; ".join(f"{listed(c)} as {role}" for role, c in self.roles.items()) + ".")
        others = [column for column in self.other_columns() if keeps_fields or not self._holds_key(column)]
        if self.has_header and others:
            notes.append(f"{'Kept as fields' if keeps_fields else 'Ignored'}: {listed(others)}.")
        return [type(note)(f"{self.file}: {note}") for note in notes + self.remarks]

    def _holds_key(self, column: str) -> bool:
        return any(key == column or key.startswith(f"{column}.") for key in self.key_columns)

    def label(self, column: str) -> str:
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
