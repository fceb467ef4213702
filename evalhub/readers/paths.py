"""Dotted paths into nested cells, such as response.choices.0.text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from . import cells, limits
from .errors import UnplacedColumnsError
from .schemas import plain_name
from .table import Table
from .wording import listed, quoted

# As a step of a path, it stands for each entry of a list in turn.
EACH = "*"
FIRST_ROWS = 20
_MOST_PATHS = 300
_MOST_ENTRIES = 5
_LONGEST_INDEX = 9


@dataclass(frozen=True)
class CellPath:
    """A column, and the keys and list indexes that lead from its cell to a value."""

    column: str
    steps: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """As a user writes it."""
        return ".".join([self.column, *self.steps])

    def value(self, row: dict[str, Any]) -> Any:
        """None where the path leads nowhere in this row. A step `*` gives a list."""
        return _follow(row.get(self.column), self.steps)


def find_path(table: Table, name: str, rows: Sequence[dict[str, Any]]) -> CellPath | None:
    """The column of this name, or else the path that leads to a value in one of `rows`."""
    parts = name.split(".")
    # The longest name comes first, since a column's own name may have dots, as MTurk's "Input.text" has.
    for length in range(len(parts), 0, -1):
        column = ".".join(parts[:length])
        if column in table.header:
            path = CellPath(column, tuple(parts[length:]))
            if not path.steps or any(path.value(row) is not None for row in rows):
                return path
    alike = [column for column in table.header if plain_name(column) == plain_name(name)]
    return CellPath(alike[0]) if len(alike) == 1 else None


def require_path(table: Table, name: str) -> CellPath:
    """As `find_path` in all the rows, with a refusal that lists what there is."""
    if path := find_path(table, name, table.rows):
        return path
    offered = list_paths(table)
    nearby = [path for path in offered if path.split(".")[0] == name.split(".")[0]]
    raise UnplacedColumnsError(
        f"{table.file}: there is no column or path {quoted(name)}, only {listed(nearby or offered, 30)}.", table.file
    )


def list_paths(table: Table) -> list[str]:
    """Every column, each followed by the paths to the values that are nested in its first rows."""
    names: list[str] = []
    for column in table.header:
        nested = (path for row in table.rows[:FIRST_ROWS] for path in _paths_below(column, row.get(column), 0))
        room = max(_MOST_PATHS - len(names), 0)
        names += [column, *islice(dict.fromkeys(nested), room)]
    return list(dict.fromkeys(names))


def _paths_below(name: str, cell: Any, depth: int) -> Iterator[str]:
    cell = _unpacked(cell)
    if depth > limits.MAX_NESTING:
        return
    if isinstance(cell, dict):
        for key, value in islice(cell.items(), _MOST_PATHS):
            if not isinstance(value, dict):
                yield f"{name}.{key}"
            yield from _paths_below(f"{name}.{key}", value, depth + 1)
    elif isinstance(cell, list):
        if cell and isinstance(cell[0], str):
            yield f"{name}.{EACH}"
        for index, value in enumerate(cell[:_MOST_ENTRIES]):
            if not isinstance(value, dict):
                yield f"{name}.{index}"
            yield from _paths_below(f"{name}.{index}", value, depth + 1)


def _unpacked(cell: Any) -> Any:
    """A flat table spells a list or an object as JSON, or as Python prints it."""
    if isinstance(cell, str) and cell.startswith(("{", "[")) and len(cell) <= limits.MAX_TEXT_CHARACTERS:
        return cells.parse_literal(cell)
    return cell


def _follow(cell: Any, steps: Sequence[str]) -> Any:
    for taken, step in enumerate(steps, 1):
        cell = _unpacked(cell)
        if isinstance(cell, dict):
            cell = cell.get(step)
        elif isinstance(cell, list) and step == EACH:
            return [_follow(entry, steps[taken:]) for entry in cell]
        elif isinstance(cell, list) and _is_index(step, len(cell)):
            cell = cell[int(step)]
        else:
            return None
    # Numbers within a cell's text were parsed by Python. Lists and objects may be too deep to go through here.
    return cell if isinstance(cell, list | dict) else cells.from_python(cell)


def _is_index(step: str, length: int) -> bool:
    """As in Python, -1 is the last entry."""
    return step.removeprefix("-").isdecimal() and len(step) <= _LONGEST_INDEX and -length <= int(step) < length
