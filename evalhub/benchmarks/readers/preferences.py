"""People's choices between two outputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from metrics.errors import InputError

from .alignment import ItemIndex
from .cells import flags, texts
from .formats import read_table
from .names import clean_name, names
from .schemas import PREFERENCES, plain_name
from .table import Table
from .uploads import Budget, open_one_file
from .wording import counted, quoted

# Digits are left out: 1 is the first text in some files, and the second in others.
_WORDS = dict.fromkeys(("a", "systema", "modela", "left", "first"), 1.0)
_WORDS |= dict.fromkeys(("b", "systemb", "modelb", "right", "second"), 0.0)
_WORDS |= dict.fromkeys(("tie", "draw", "equal", "tie(bothbad)"), 0.5)


class PreferenceRow(NamedTuple):
    line: int
    position: int
    systems: tuple[str, str]
    samples: tuple[str, str]
    rater: str
    criterion: str
    # 1 if the first system won, 0 if the second did, and a half for a tie.
    score: float
    shared: bool


def read_preferences(file: Path, ids: Sequence[str]) -> tuple[list[PreferenceRow], list[str]]:
    """The rows, and notes on what was understood."""
    table = read_table(open_one_file(file, Budget()), PREFERENCES)
    positions = ItemIndex(ids).look_up(table, names(table, "id"))
    pairs = list(zip(names(table, "system_a"), names(table, "system_b"), strict=True))
    samples = list(zip(*(names(table, role, optional=True) for role in ("sample_a", "sample_b")), strict=True))
    raters, criteria = (names(table, role, optional=role not in table.roles) for role in ("rater", "criterion"))
    winners = list(map(clean_name, texts(table, table.column("winner"), optional=True)))
    if not any(winners):
        raise InputError(f"{table.file}: every winner is empty. Fill them in.")
    if missing := winners.count(""):
        table.remarks.append(f"Skipped {counted(missing, 'row')} without a winner.")
    if "rater" not in table.roles:
        table.remarks.append("There is no rater column, so the preferences have no rater.")
    systems = {system for pair in pairs for system in pair}
    rows, shared = [], flags(table, "shared")
    for row, (position, pair, winner) in enumerate(zip(positions, pairs, winners, strict=True)):
        if winner and position is not None:
            score, criterion = _score(table, row, pair, winner, systems), criteria[row] or "preference"
            rows.append(
                PreferenceRow(
                    table.lines[row], position, pair, samples[row], raters[row], criterion, score, shared[row]
                )
            )
    return rows, table.notes()


def _score(table: Table, row: int, pair: tuple[str, str], winner: str, systems: set[str]) -> float:
    if pair[0] == pair[1]:
        raise table.refusal(row, f"{quoted(pair[0])} is compared with itself. Remove the row.")
    if winner in pair:
        return float(winner == pair[0])
    word = plain_name(winner)
    # Where a system is named A, "a" could mean that system as well as the first column.
    if word not in _WORDS or word in map(plain_name, systems):
        raise table.refusal(row, f"the winner {quoted(winner)} is not {quoted(pair[0])}, {quoted(pair[1])} or tie.")
    return _WORDS[word]
