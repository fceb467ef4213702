"""People's ratings, and metric scores that were computed elsewhere."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evalhub.common.controls import column_control, fill_control, where_control
from metrics.errors import InputError

from . import cells, limits
from .alignment import ItemIndex
from .bookkeeping import caution_against_lost_criteria, is_bookkeeping, is_timing
from .errors import UnplacedColumnsError
from .judged_items import find_items, find_rated_items
from .key_columns import KeyColumn
from .machine_judges import caution_against_models
from .mapping import NO_MAPPING, ColumnMapping
from .names import checked_name, names
from .numbers import holds_numbers, numbers
from .parsed import Caution, RatingRow, RatingRows, ScoreRow, ScoreRows
from .pool_facts import read_digests, read_pool_facts, system_names
from .roles import read_mapped_table
from .schemas import RATINGS, SCORES, plain_name
from .spans import read_spans
from .table import Table
from .uploads import Budget, open_one_file
from .wording import counted, listed, printable, quoted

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
    _leave_out_timings(table)
    positions = find_rated_items(index, table)
    systems = system_names(table, names(table, "system", stored=True), "stored_version")
    samples = names(table, "sample", optional=True)
    raters = names(table, "rater", optional="rater" not in table.roles)
    if "rater" not in table.roles:
        table.remarks.append("There is no rater column, so the ratings have no rater.")
    shared = cells.flags(table, "shared")
    caution_against_models(table, raters)
    spans = read_spans(table)
    scores = _scores(table, "criterion")
    rows = []
    criteria = []
    for row, criterion, score in scores:
        position = positions[row]
        if score is not None and position is not None:
            sample = samples[row] or None
            rating = RatingRow(
                table.lines[row], position, systems[row], sample, raters[row], criterion, score, shared[row], spans[row]
            )
            rows.append(rating)
            criteria.append((row, criterion))
    facts = read_pool_facts(table, raters, criteria)
    facts.digests = read_digests(table, {"outputs_digest": systems})
    return RatingRows(rows, table.notes(), facts)


def _leave_out_timings(table: Table) -> None:
    """A table that was reshaped from the wide form has its timings among the criteria, unless the user chose them."""
    if "criterion" not in table.roles or "criterion" in table.role_origins or "rating_scale" in table.roles:
        return
    column = table.column("criterion")
    criteria = names(table, "criterion")
    timings = set(filter(is_timing, set(criteria)))
    if not timings or column in table.filter_columns:
        return
    advice = f"To import one all the same, say {where_control(printable(column), min(timings))}."
    if timings == set(criteria):
        raise InputError(f"{table.file}: {listed(sorted(timings))} is a timing, and no criterion. {advice}")
    table.keep_rows([row for row, criterion in enumerate(criteria) if criterion not in timings])
    table.stacked_columns = ()
    table.remarks.append(Caution(f"Left out {listed(sorted(timings))}, since a timing is no criterion. {advice}"))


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
    if "score" in table.roles and measure not in table.roles:
        raise UnplacedColumnsError(
            f'{table.file}: there is no {measure} column, only {listed(table.header)}. Add one named "{measure}", or '
            f"name the {measure} with {fill_control(measure, 'NAME')}.",
            table.file,
        )
    if measure in table.roles:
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
    # A latency is a fair metric, but no criterion that people rate.
    if measure == "criterion" and (bookkeeping := [column for column in columns if is_bookkeeping(table, column)]):
        columns = [column for column in columns if column not in bookkeeping]
        table.remarks.append(
            f"Took {listed(bookkeeping)} for bookkeeping. To choose the criteria, use {column_control('score')}."
        )
        caution_against_lost_criteria(table, bookkeeping)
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
