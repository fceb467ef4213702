"""Faults in a large file's first rows that no later row can mend. They are refused before the rest is read."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from metrics.errors import InputError

from . import cells
from .alignment import ItemIndex, demote_segment_numbers, is_empty_row, own_ids, repeated_id
from .formats.starts import start_of
from .judged_items import check_rated_items, look_up_items
from .key_columns import KeyColumn, Origin, possible_keys
from .names import names
from .numbers import is_number, numbers
from .parsed import Caution
from .schemas import Schema, UploadKind, plain_name
from .table import Table
from .uploads import Upload
from .wording import counted, quoted

_FIRST_BYTES = 1 << 16
_MOST_BYTES = 1 << 22
_ENOUGH_ROWS = 20_000


def refuse_by_start(upload: Upload, schema: Schema, try_start: Callable[[Upload], int | None]) -> None:
    """Try ever longer starts of the file. `try_start` raises a refusal, counts the rows, or gives up with None.

    A refusal that comes of cutting the file short changes with the cut, so only one that repeats is raised.
    """
    size = _FIRST_BYTES
    refusal = ""
    while size <= _MOST_BYTES and (start := start_of(upload, schema, size)):
        try:
            row_count = try_start(start)
        except InputError as error:
            if str(error) == refusal:
                raise
            if refusal:
                return
            refusal = str(error)
        else:
            if row_count is None or row_count >= _ENOUGH_ROWS:
                return
            refusal = ""
        size *= 2


def check_first_rows(table: Table, schema: Schema, index: ItemIndex | None) -> None:
    """`table` holds the first rows, with their roles. `index` has the items, where they are known."""
    if schema.kind is UploadKind.OUTPUTS:
        _check_outputs(table, index)
    elif schema.kind is UploadKind.ITEMS or (schema.kind is UploadKind.REFERENCES and not possible_keys(table)):
        demote_segment_numbers(table, range(len(table.rows)))
        own_ids(table)
    elif index and schema.kind in (UploadKind.RATINGS, UploadKind.SCORES, UploadKind.PREFERENCES):
        _check_judgments(table, schema, index)
    if index and schema.kind is UploadKind.REFERENCES:
        _refuse_spare_rows(table, range(len(table.rows)), index, "")


def _check_judgments(table: Table, schema: Schema, index: ItemIndex) -> None:
    if schema.kind is UploadKind.SCORES:
        look_up_items(index, table, names(table, "id", optional=True))
    else:
        check_rated_items(index, table)
    for role in ("system", "system_a", "system_b"):
        if role in schema.roles:
            names(table, role, stored=True)
    if "score" in table.roles:
        column = table.column("score")
        # A later row may still settle whether 1,234 is a whole number.
        rows = [row for row, cell in enumerate(table.cells(column)) if not (isinstance(cell, str) and is_number(cell))]
        doubtful = replace(table)
        doubtful.keep_rows(rows)
        numbers(doubtful, [column])
    if schema.kind is UploadKind.SCORES:
        ids = names(table, "id", optional=True)
        keys = list(zip(ids, names(table, "system"), names(table, "metric", optional=True), strict=True))
        if repeat := _first_repeat(keys, range(len(keys))):
            first, row = repeat
            raise table.refusal(
                row,
                f"the score of {quoted(keys[row][1])} is repeated; it is also on {table.line(first)}. Keep one, or "
                'tell them apart in an "id" column.',
            )


def _check_outputs(table: Table, index: ItemIndex | None) -> None:
    cells.texts(table, table.column("output"))
    systems = names(table, "system", optional="system" not in table.roles)
    groups = defaultdict(list)
    for row, key in enumerate(zip(systems, names(table, "sample", optional=True), strict=True)):
        groups[key].append(row)
    ids = names(table, "id") if _is_matched_by_id_alone(table, index) else None
    if ids and index:
        _refuse_unknown_id(table, ids, index)
    for (system, sample), rows in groups.items():
        whose = f" for system {quoted(system)}" if system else " for the file's system"
        if sample:
            whose += f", sample {quoted(sample)}"
        if ids and (repeat := _first_repeat(ids, rows)):
            first, row = repeat
            raise repeated_id(table, row, first, ids[row], whose)
        if index:
            _refuse_spare_rows(table, rows, index, whose)


def _is_matched_by_id_alone(table: Table, index: ItemIndex | None) -> bool:
    """Otherwise an id that is unknown or repeated may do no harm."""
    if "id" not in table.roles or possible_keys(table):
        return False
    fields = [known.plain_name for known in index.columns if known.origin is not Origin.ITEM_IDS] if index else []
    return plain_name(table.column("id")) not in fields


def _refuse_unknown_id(table: Table, ids: list[str], index: ItemIndex) -> None:
    # The usual case needs no index, which for a million ids is large.
    if not set(ids).difference(index.ids):
        return
    positions = index.find(ids)
    if None not in positions:
        return
    row = positions.index(None)
    # The column may hold another of the items' keys, such as their "question_id".
    value = KeyColumn.of("id", [ids[row]]).loosened.first_value
    others = [part for known in index.columns if known.origin is not Origin.ITEM_IDS for part in known.with_parts]
    if not any(value in known.loosened.counts for known in others):
        raise index.unknown_id(table, row, ids[row])


def _first_repeat(keys: Sequence[Hashable], rows: Sequence[int]) -> tuple[int, int] | None:
    """Two of these rows that have the same key."""
    first_rows: dict[Hashable, int] = {}
    for row in rows:
        first = first_rows.setdefault(keys[row], row)
        if first != row:
            return first, row
    return None


def _refuse_spare_rows(table: Table, rows: Sequence[int], index: ItemIndex, whose: str) -> None:
    spare = next((row for row in rows[len(index.ids) :] if not is_empty_row(table, row)), None)
    if spare is not None:
        problem = (
            f"the file has more rows{whose} than the {counted(len(index.ids), 'item')} of {index.origin}. Give exactly "
            "one for each item; for texts with line breaks, use JSON Lines with ids."
        )
        cautions = [remark for remark in table.remarks if isinstance(remark, Caution)]
        raise table.refusal(spare, " ".join([problem, *cautions]))
