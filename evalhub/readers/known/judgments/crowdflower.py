"""The full report of a job on CrowdFlower, which became Figure Eight and then Appen: a row for each judgment."""

from ...mapping import ColumnMapping
from ...paths import find_path
from ...schemas import UploadKind
from ...table import Table
from ..description import KnownFormat
from .answers import RATINGS_OR_PREFERENCES, map_answers, names_answers, require_known_answers, usable_answers
from .rows import is_true, leave_out, respell


def _prepare(table: Table, kind: UploadKind) -> None:
    respell(table, "_unit_id", "_golden", "_tainted")
    leave_out(table, lambda row: is_true(row, "_golden"), "of test questions")
    leave_out(table, lambda row: is_true(row, "_tainted"), "of untrusted workers")
    # Or "_id", which is the judgment's, would be taken for the item's.
    table.drop_columns([column for column in table.header if column.lower() == "_id"])


def _imply(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    own_columns = [column for column in table.header if not column.startswith("_")]
    # In a job with test questions, each question has a second column for its right answer.
    with_gold = [column for column in own_columns if find_path(table, f"{column}_gold", ())]
    answers = usable_answers(table, kind, given, {column: column for column in with_gold or own_columns})
    if kind is UploadKind.RATINGS and not names_answers(given):
        require_known_answers(table, answers, set(with_gold), ["_unit_id"])
    return map_answers(table, kind, given, answers)


FULL_REPORT = KnownFormat(
    name="the full report of a job",
    maker="CrowdFlower",
    columns=("_unit_id", "_worker_id"),
    mappings=dict.fromkeys(RATINGS_OR_PREFERENCES, ColumnMapping.parse(["rater=_worker_id"])),
    confirm=lambda table: "_unit_id" in map(str.lower, table.header),
    prepare=_prepare,
    imply=_imply,
)
