"""People's ratings, and metric scores that were computed elsewhere."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evalhub.common.controls import column_control
from metrics.errors import InputError

from . import cells, limits
from .alignment import ItemIndex
from .errors import UnplacedColumnsError
from .judged_items import find_items
from .key_columns import KeyColumn
from .mapping import NO_MAPPING, ColumnMapping
from .names import checked_name, names
from .numbers import holds_numbers, numbers
from .parsed import RatingRow, RatingRows, ScoreRow, ScoreRows
from .pool_facts import read_digests, read_pool_facts, system_names
from .roles import read_mapped_table
from .schemas import RATINGS, SCORES, plain_name
from .table import Table
from .uploads import Budget, open_one_file
from .wording import counted, listed, quoted

# Numeric columns that the wide form must not take for a criterion or a metric.
_NOT_A_MEASURE = re.compile(r"(rater|annotator|worker|judge|score|rating)\d+|item|index|line|segment|sample|seed")


def read_ratings(
    file: Path,
    ids: Sequence[str],
    sources: Sequence[str] = (),
    columns: Sequence[KeyColumn] = (),
    *,
    mapping: ColumnMapping = NO_MAPPING,
) -> RatingRows:
    """Each rating in a file. `ids`, `sources` and `columns` describe the items, as for `ItemIndex`."""
    index = ItemIndex(ids, sources=sources, columns=columns)
    table = read_mapped_table(open_one_file(file, Budget()), RATINGS, mapping, index)
    row_ids = names(table, "id")
    systems = system_names(table, names(table, "system", stored=True), "stored_version")
    samples = names(table, "sample", optional=True)
    raters = names(table, "rater", optional="rater" not in table.roles)
    if "rater" not in table.roles:
        table.remarks.append("There is no rater column, so the ratings have no rater.")
    shared = cells.flags(table, "shared")
    scores = _scores(table, "criterion")
    positions = find_items(index, table, row_ids)
    rows = []
    criteria = []
    for row, criterion, score in scores:
        position = positions[row]
        if score is not None and position is not None:
            sample = samples[row] or None
            rows.append(
                RatingRow(table.lines[row], position, systems[row], sample, raters[row], criterion, score, shared[row])
            )
            criteria.append((row, criterion))
    facts = read_pool_facts(table, raters, criteria)
    facts.digests = read_digests(table, {"outputs_digest": systems})
    return RatingRows(rows, table.notes(), facts)


def read_scores(
    file: Path,
    ids: Sequence[str],
    sources: Sequence[str] = (),
    columns: Sequence[KeyColumn] = (),
    *,
    mapping: ColumnMapping = NO_MAPPING,
) -> ScoreRows:
    """Each score in a file. `ids`, `sources` and `columns` describe the items, as for `ItemIndex`."""
    index = ItemIndex(ids, sources=sources, columns=columns)
    table = read_mapped_table(open_one_file(file, Budget()), SCORES, mapping, index)
    row_ids = names(table, "id", optional=True)
    systems = names(table, "system")
    scores = _scores(table, "metric")
    positions = find_items(index, table, row_ids)
    if whole := positions.count(None):
        table.remarks.append(f"Took {counted(whole, 'row')} without an id as scores of a whole system.")
    rows = []
    first_rows: dict[tuple[int | None, str, str], int] = {}
    for row, metric, score in scores:
        position = positions[row]
        system = systems[row]
        first = first_rows.setdefault((position, system, metric), row)
        if first != row:
            item = "with no id" if position is None else f"for the id {quoted(ids[position])}"
            raise table.refusal(
                row,
                f"the {quoted(metric)} score of {quoted(system)} {item} is repeated; it is also on "
                f'{table.line(first)}. Keep one, or tell them apart in an "id" column.',
            )
        if score is not None:
            rows.append(ScoreRow(table.lines[row], position, system, metric, score))
    return ScoreRows(rows, table.notes())


def _scores(table: Table, measure: str) -> Iterator[tuple[int, str, float | None]]:
    """Each score with its row and the name of its `measure`, a criterion or a metric. None is a missing score."""
    if measure in table.roles or "score" in table.roles:
        measures = [names(table, measure)]
        scores = numbers(table, [table.column("score")])
    else:
        columns = _wide_columns(table, measure)
        measures = [[name] * len(table.rows) for name in columns]
        scores = numbers(table, list(columns.values()))
    missing = sum(column.count(None) for column in scores)
    if missing == len(scores) * len(table.rows):
        raise InputError(f"{table.file}: every score is empty. Fill them in.")
    if missing:
        table.remarks.append(f"Skipped {counted(missing, 'missing score')}.")
    pairs = list(zip(measures, scores, strict=True))
    return ((row, measured[row], values[row]) for row in range(len(table.rows)) for measured, values in pairs)


def _wide_columns(table: Table, measure: str) -> dict[str, str]:
    """With neither a score nor a measure column, each named column of numbers is a measure."""
    no_measures = table.unnamed_columns | table.filter_columns
    candidates = [column for column in table.other_columns() if column not in no_measures]
    limits.check_count(table.file, len(candidates) * len(table.rows), limits.MAX_CELLS, "cells")
    columns = [column for column in candidates if holds_numbers(table, column)]
    fix = f'Give the columns "{measure}" and "score", or one column of numbers named after each {measure}.'
    fix += f" Or name the columns of scores with {column_control('score')}."
    if not columns:
        raise UnplacedColumnsError(
            f"{table.file}: none of the columns {listed(table.header)} holds scores. {fix}", table.file
        )
    by_name: dict[str, str] = {}
    for column in columns:
        name = checked_name(cells.text(table, 0, column, column), measure, table.file)
        names_an_id = re.search(r"(\b|_)id$", name, re.IGNORECASE)
        if names_an_id or _NOT_A_MEASURE.fullmatch(plain_name(name)) or by_name.setdefault(name, column) != column:
            raise UnplacedColumnsError(
                f"{table.file}: {quoted(column)} does not name a {measure} of its own. {fix}", table.file
            )
    table.roles[f"the scores of one {measure} each"] = columns
    return by_name
