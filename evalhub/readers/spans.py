"""The errors that a rater marked in an output. They stand in a column "spans" as JSON, as in our own exports."""

from pydantic import BaseModel, ConfigDict, TypeAdapter

from .table import Table

SPANS = "spans"


class MarkedError(BaseModel):
    """Offsets count code points in the output. They are None for an omission, and for a mark in the source."""

    model_config = ConfigDict(extra="forbid")

    start: int | None
    end: int | None
    severity: str
    category: str = ""
    # The marked words, where the file has them.
    text: str = ""


_MARKED_ERRORS = TypeAdapter(list[MarkedError])


def spelled_spans(errors: list[MarkedError]) -> str:
    """As JSON, in the order in which they stand in the text."""
    in_order = sorted(errors, key=lambda error: (error.start is None, error.start, repr(error)))
    return _MARKED_ERRORS.dump_json(in_order, exclude_defaults=True).decode()


def parse_spans(spelled: str) -> list[MarkedError]:
    """The errors that `spelled_spans` wrote."""
    return _MARKED_ERRORS.validate_json(spelled)


def read_spans(table: Table) -> list[str | None]:
    """Each row's errors as JSON, or None. A column of that name that holds anything else is ignored like any other."""
    nothing: list[str | None] = [None] * len(table.rows)
    if SPANS not in table.other_columns():
        return nothing
    try:
        spans = [None if cell in (None, "") else _checked_json(cell) for cell in table.cells(SPANS)]
    except ValueError:
        return nothing
    table.roles["the marked errors"] = [SPANS]
    return spans


def _checked_json(cell: object) -> str:
    errors = parse_spans(cell) if isinstance(cell, str) else _MARKED_ERRORS.validate_python(cell)
    if any("\0" in error.severity + error.category + error.text for error in errors):
        raise ValueError("PostgreSQL cannot store a NUL character.")
    return spelled_spans(errors)
