"""The results of a batch on Mechanical Turk: a row for each assignment, with columns Input.NAME and Answer.NAME."""

import csv
import io
import re
from collections import defaultdict
from typing import Any

from ...formats import read_columns
from ...mapping import ColumnMapping
from ...paths import CellPath
from ...schemas import UPLOAD_SCHEMAS, Schema, UploadKind, plain_name
from ...table import Table
from ...uploads import Upload
from ..description import KnownFormat
from ..openings import opening
from .answers import RATINGS_OR_PREFERENCES, map_answers, names_answers, require_known_answers, usable_answers
from .rows import Row, cut_from_header, is_true, leave_out, respell, word

_INPUT = "Input."
_ANSWER = "Answer."
# A crowd-form can put all its answers here, as JSON.
_ALL_ANSWERS = "Answer.taskAnswers"
_OWN_COLUMNS = re.compile("input.*|maxassignments|numberofsimilarhits|.*approvalrate|requester.*|approve|reject")
_REVIEW_COLUMNS = ',"Approve","Reject"'


def _read(upload: Upload, schema: Schema) -> Table | None:
    """The header ends in two columns for the requester's review, which the rows lack until someone fills them in."""
    start = opening(upload)
    if not start.startswith('"HITId"') or _REVIEW_COLUMNS not in start.partition("\n")[0]:
        return None
    records = csv.reader(io.StringIO(start, newline=""))
    try:
        has_review = len(next(records)) == len(next(records, []))
    except csv.Error:
        has_review = False
    if not has_review:
        cut_from_header(upload, _REVIEW_COLUMNS)
    return read_columns(upload, schema)


def _is_rejected(row: Row) -> bool:
    return word(row, "AssignmentStatus").lower() == "rejected" or bool(word(row, "Reject"))


def _prepare(table: Table, kind: UploadKind) -> None:
    respell(table, "HITId", "AssignmentStatus", "Reject")
    leave_out(table, _is_rejected, "of rejected work")
    if _ALL_ANSWERS in table.header:
        for row in table.rows:
            row.update(_flattened("Answer", CellPath(_ALL_ANSWERS, ("0",)).value(row)))
        table.header = list(dict.fromkeys(column for row in table.rows for column in row))
    _join_radio_buttons(table)


def _flattened(prefix: str, answers: Any) -> Row:
    """As the columns that the other kind of export has: one for an answer, or one for each of its buttons."""
    cells = {}
    for name, answer in answers.items() if isinstance(answers, dict) else ():
        parts = answer if isinstance(answer, dict) else {"": answer}
        for part, cell in parts.items():
            cells[f"{prefix}.{name}.{part}".removesuffix(".")] = str(cell) if isinstance(cell, int | float) else cell
    return cells


def _join_radio_buttons(table: Table) -> None:
    """A crowd-form writes "Answer.fluency.1" to "Answer.fluency.5", of which one is true."""
    groups = defaultdict(list)
    for column in table.header:
        question = column.rpartition(".")[0]
        if question.startswith(_ANSWER) and all(
            word(row, column).lower() in ("true", "false", "") for row in table.rows
        ):
            groups[question].append(column)
    for question, buttons in groups.items():
        chosen = [[button.rpartition(".")[2] for button in buttons if is_true(row, button)] for row in table.rows]
        if len(buttons) > 1 and question not in table.header and all(len(own) <= 1 for own in chosen):
            table.add_column(question, ["".join(own) for own in chosen])


def _imply(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    schema = UPLOAD_SCHEMAS[kind]
    questions = {
        column: column.removeprefix(_ANSWER).removesuffix(".label")
        for column in table.header
        if column.startswith(_ANSWER)
    }
    has_prefixes = bool(questions)
    if not has_prefixes:
        # A script has taken the prefixes off.
        questions = {column: column for column in table.header if not _OWN_COLUMNS.fullmatch(plain_name(column))}
    # Under their own names, inputs and hidden form fields get their roles and are compared with the items.
    inputs = {column: column.removeprefix(_INPUT) for column in table.header if column.startswith(_INPUT)}
    hidden_fields = {column: name for column, name in questions.items() if schema.knows(name)}
    for column, name in (inputs | hidden_fields).items():
        is_value = schema.is_name_of(schema.value_role or "", name)
        if name not in table.header and column not in given.mapped_columns and not is_value:
            table.add_column(name, table.cells(column))
    answers = usable_answers(table, kind, given, questions)
    if not has_prefixes and kind is UploadKind.RATINGS and not names_answers(given):
        require_known_answers(table, answers, set(), ["HITId"])
    return map_answers(table, kind, given, answers)


BATCH = KnownFormat(
    name="the results of a batch",
    maker="Amazon Mechanical Turk",
    columns=("HITId", "WorkerId", "AssignmentStatus"),
    mappings=dict.fromkeys(RATINGS_OR_PREFERENCES, ColumnMapping.parse(["rater=WorkerId"])),
    prepare=_prepare,
    imply=_imply,
    read=_read,
)
