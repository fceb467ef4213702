"""People's choices between two outputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from metrics.errors import InputError

from .alignment import ItemIndex
from .cells import flags, texts
from .judged_items import find_rated_items
from .key_columns import KeyColumn
from .machine_judges import caution_against_models
from .mapping import NO_MAPPING, ColumnMapping
from .names import clean_name, names
from .parsed import PoolFacts
from .pool_facts import read_digests, read_pool_facts, system_names
from .roles import read_mapped_table
from .schemas import PREFERENCES, plain_name
from .table import Table
from .uploads import Budget, open_one_file
from .winners import SCORES_BY_WORD
from .wording import counted, quoted


class PreferenceRow(NamedTuple):
    """One rater's choice between two outputs for the item at `position`."""

    line: int
    position: int
    systems: tuple[str, str]
    samples: tuple[str, str]
    rater: str
    criterion: str
    # 1 if the first system won, 0 if the second did, and a half for a tie.
    score: float
    shared: bool


class PreferenceRows(NamedTuple):
    """The choices of one file, and what it says beside them."""

    rows: list[PreferenceRow]
    # On what was understood.
    notes: list[str]
    facts: PoolFacts


def read_preferences(
    file: Path,
    ids: Sequence[str],
    sources: Sequence[str] = (),
    columns: Sequence[KeyColumn] = (),
    *,
    mapping: ColumnMapping = NO_MAPPING,
) -> PreferenceRows:
    """Each choice in a file. `ids`, `sources` and `columns` describe the items, as for `ItemIndex`."""
    index = ItemIndex(ids, sources=sources, columns=columns)
    table = read_mapped_table(open_one_file(file, Budget()), PREFERENCES, mapping, index)
    positions = find_rated_items(index, table)
    firsts, seconds = (names(table, role, stored=True) for role in ("system_a", "system_b"))
    pairs = list(zip(firsts, seconds, strict=True))
    versioned = system_names(table, firsts, "stored_version_a"), system_names(table, seconds, "stored_version_b")
    stored_pairs = list(zip(*versioned, strict=True))
    by_side = (names(table, role, optional=True, stored=True) for role in ("sample_a", "sample_b"))
    samples = list(zip(*by_side, strict=True))
    raters, criteria = (names(table, role, optional=role not in table.roles) for role in ("rater", "criterion"))
    winners = list(map(clean_name, texts(table, table.column("winner"), optional=True)))
    if not any(winners):
        raise InputError(f"{table.file}: every winner is empty. Fill them in.")
    if missing := winners.count(""):
        table.remarks.append(f"Skipped {counted(missing, 'row')} without a winner.")
    if "rater" not in table.roles:
        table.remarks.append("There is no rater column, so the preferences have no rater.")
    caution_against_models(table, raters)
    plain_systems = set(map(plain_name, {*firsts, *seconds}))
    shared = flags(table, "shared")
    rows = []
    answered = []
    for row, (position, pair, winner) in enumerate(zip(positions, pairs, winners, strict=True)):
        if not winner or position is None:
            continue
        if pair[0] == pair[1] and samples[row][0] == samples[row][1]:
            raise table.refusal(row, f"{quoted(pair[0])} is compared with itself. Remove the row.")
        score = _score(table, row, pair, winner, plain_systems)
        criterion = criteria[row] or "preference"
        rows.append(
            PreferenceRow(
                line=table.lines[row],
                position=position,
                systems=stored_pairs[row],
                samples=samples[row],
                rater=raters[row],
                criterion=criterion,
                score=score,
                shared=shared[row],
            )
        )
        answered.append((row, criterion))
    facts = read_pool_facts(table, raters, answered)
    facts.digests = read_digests(table, {"outputs_digest_a": versioned[0], "outputs_digest_b": versioned[1]})
    return PreferenceRows(rows, table.notes(), facts)


def _score(table: Table, row: int, pair: tuple[str, str], winner: str, plain_systems: set[str]) -> float:
    word = plain_name(winner)
    if winner == pair[0] == pair[1]:
        raise table.refusal(row, f"both outputs are by {quoted(winner)}. Give the winner as system_a or system_b.")
    if winner in pair:
        return float(winner == pair[0])
    # Where a system is named A, "a" could mean that system as well as the first column.
    if word not in SCORES_BY_WORD or word in plain_systems:
        raise table.refusal(row, f"the winner {quoted(winner)} is not {quoted(pair[0])}, {quoted(pair[1])} or tie.")
    return SCORES_BY_WORD[word]
