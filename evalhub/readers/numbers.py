"""Scores as people type them, with a decimal point or a decimal comma."""

import math
import re
from typing import Any

from . import limits
from .table import NotText, Number, Table
from .wording import quoted

_MISSING = {"", "-", "na", "n/a", "#n/a", "<na>", "null", "none"}
_FIX = "Write a plain number such as 4.5, or leave it empty if there is none."


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping} \xa0\u202f]\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_CONVENTIONS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def size_problem(score: float) -> str:
    """Why a score cannot be used, if so. Statistics overflow on a huge one."""
    if abs(score) < limits.MAX_SCORE:
        return ""
    return f"{score:g} is too large for a score, which must lie within ±{limits.MAX_SCORE:g}."


def is_number(spelling: str) -> bool:
    """Whether the text is a number with either decimal mark."""
    return bool(_readings(spelling))


def holds_numbers(table: Table, column: str) -> bool:
    """Whether at least one cell is a number."""
    return any(isinstance(cell, str) and is_number(cell) for cell in table.cells(column))


def numbers(table: Table, columns: list[str]) -> list[list[float | None]]:
    """Each column's numbers, with None for a missing one. The columns share one decimal mark."""
    cells_by_column = [table.cells(column) for column in columns]
    spellings = {cell for cells in cells_by_column for cell in cells if type(cell) is str}
    known: dict[str, float] = {}
    ambiguous: dict[str, dict[str, float]] = {}
    marks: set[str] = set()
    for spelling in spellings:
        readings = _readings(spelling)
        if len(readings) == 1:
            marks.update(readings)
        if len(values := set(readings.values())) == 1:
            known[spelling] = values.pop()
        elif values:
            ambiguous[spelling] = readings
    if not marks and not table.point_may_group:
        marks = {"."}
    if len(marks) == 1:
        # Beside 3,5 the cell 1,234 is a decimal. The cell 1.234 stays refused: it may have been typed another way.
        mark = marks.pop()
        known.update((spelling, readings[mark]) for spelling, readings in ambiguous.items() if mark in spelling)
    return [
        [_number(table, row, column, cell, known) for row, cell in enumerate(cells)]
        for column, cells in zip(columns, cells_by_column, strict=True)
    ]


def _readings(spelling: str) -> dict[str, float]:
    """The value under each decimal mark that the spelling allows."""
    spelling = spelling.strip().replace("\N{MINUS SIGN}", "-")
    readings = {}
    for mark, pattern in _CONVENTIONS.items():
        if pattern.fullmatch(spelling):
            ungrouped = "".join(spelling.split()).replace("," if mark == "." else ".", "")
            readings[mark] = float(ungrouped.replace(",", "."))
    return readings


def _number(table: Table, row: int, column: str, cell: Any, known: dict[str, float]) -> float | None:
    if cell is None:
        return None
    spelling = cell.spelling if isinstance(cell, NotText) else cell
    if not isinstance(spelling, str):
        raise table.refusal(row, f"{quoted(column)} is not a number. {_FIX}")
    value = float(spelling) if isinstance(cell, Number) else known.get(spelling)
    if value is not None and math.isfinite(value):
        if problem := size_problem(value):
            raise table.refusal(
                row, f"in {quoted(column)}, {problem} If it stands for a missing score, leave it empty."
            )
        return value
    if spelling.strip().casefold() in _MISSING:
        return None
    if value is None and (readings := _readings(spelling)):
        small, large = sorted(readings.values(), key=abs)
        fix = f"Write {small:.4f} or {large:g}."
        raise table.refusal(row, f"{quoted(spelling)} in {quoted(column)} could mean {small:g} or {large:g}. {fix}")
    raise table.refusal(row, f"{quoted(spelling)} in {quoted(column)} is not a finite number. {_FIX}")
