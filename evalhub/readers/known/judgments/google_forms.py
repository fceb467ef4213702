"""The responses to a Google form, from the form itself or from its sheet: a time, and a column for each question."""

import re

from ...mapping import NO_MAPPING, ColumnMapping
from ...schemas import RATINGS, UploadKind
from ...table import NotText, Table
from ..description import KnownFormat
from .answers import RATINGS_OR_PREFERENCES, map_answers, map_rater, usable_answers
from .rows import word

_TIMESTAMP = "Timestamp"
# As in "2024/01/31 4:05:06 PM GMT+1" from the form, and "1/31/2024 16:05:06" from its sheet.
_TIME = re.compile(r"\d{1,4}[/.]\d{1,2}[/.]\d{1,4} \d{1,2}:\d\d")
_ADDRESSES = ("Email Address", "Email address", "Username")
_QUIZ_COLUMNS = re.compile(r"Total score|.* \[(Score|Feedback)\]")
_RESPONSE = "response number"


def _is_a_form(table: Table) -> bool:
    """A table that has a criterion in each row is somebody's own."""
    if table.header[0] != _TIMESTAMP or any(RATINGS.is_name_of("criterion", column) for column in table.header):
        return False
    first_row = table.rows[0]
    return isinstance(first_row.get(_TIMESTAMP), NotText) or _TIME.match(word(first_row, _TIMESTAMP)) is not None


def _imply(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    questions = {column: column for column in table.header if not _QUIZ_COLUMNS.fullmatch(column)}
    answers = usable_answers(table, kind, given, questions)
    return map_answers(table, kind, given, answers).over(_map_rater(table, given))


def _map_rater(table: Table, given: ColumnMapping) -> ColumnMapping:
    for column in _ADDRESSES:
        if all(word(row, column) for row in table.rows):
            return map_rater(table, given, column)
    # Only where one response covers several items does it stand for a person.
    covers_items = "id" in given.fills or any("{id}" in name for name in given.mapped_columns)
    if not covers_items:
        return NO_MAPPING
    table.add_column(_RESPONSE, [f"response on line {line}" for line in table.lines])
    return map_rater(table, given, _RESPONSE)


RESPONSES = KnownFormat(
    name="the responses to a form",
    maker="Google Forms",
    columns=(_TIMESTAMP,),
    mappings=RATINGS_OR_PREFERENCES,
    confirm=_is_a_form,
    imply=_imply,
)
