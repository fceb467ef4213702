"""Qualtrics' responses. Below the columns' tags stand the questions' texts and, but for XLSX, their import ids."""

import re
from collections import Counter
from dataclasses import dataclass, field

from metrics.errors import InputError

from ...column_patterns import is_pattern, matching_columns
from ...formats import read_columns
from ...mapping import ColumnMapping
from ...schemas import Schema, UploadKind
from ...table import Table
from ...uploads import Upload
from ..description import KnownFormat
from ..openings import opening
from .answers import RATINGS_OR_PREFERENCES, map_answers, map_rater, usable_answers
from .rows import Row, leave_out, respell, word

_RESPONSE = "ResponseId"
_OWN_COLUMNS = re.compile(
    r"StartDate|EndDate|Status|IPAddress|Progress|Finished|RecordedDate|Recipient.*|ExternalReference|Location.*"
    r"|Q_.*|SC\d+|.*_DO(_.*)?",
    re.IGNORECASE,
)
# The import id of a question's answer. Those of its display order and its timers go on with capitals.
_QUESTION = re.compile(r'\{"ImportId":\s*"(\d+_)?QID\d+(#\d+)?(_x?\d+)*(_TEXT)?"')
# As a number, the status adds up flags: 1 for a preview, 2 for a test, 8 for spam and 256 for a synthetic response.
_UNREAL_FLAGS = 1 | 2 | 8 | 256
_UNREAL_WORDS = re.compile("preview|test|spam|synthetic", re.IGNORECASE)


@dataclass
class _Responses(Table):
    """With the two further rows of the header, which a condition on the rows would otherwise drop."""

    texts: Row = field(default_factory=dict)
    import_ids: Row = field(default_factory=dict)


def _read(upload: Upload, schema: Schema) -> Table | None:
    if upload.suffix not in (".csv", ".tsv") or "ImportId" not in opening(upload):
        return None
    table = read_columns(upload, schema)
    if len(table.rows) < 2 or not any('"ImportId"' in cell for cell in table.rows[1].values()):
        return table
    responses = _Responses(**vars(table), texts=table.rows[0], import_ids=table.rows[1])
    responses.keep_rows(range(2, len(table.rows)))
    if not responses.rows:
        raise InputError(f"{table.file}: the survey has no responses. Export it once it has some.")
    return responses


def _is_unreal(row: Row) -> bool:
    status = word(row, "Status")
    if re.fullmatch("[0-9]{1,3}", status) and int(status) & _UNREAL_FLAGS:
        return True
    return _UNREAL_WORDS.search(f"{status} {word(row, 'DistributionChannel')}") is not None


def _is_header(row: Row) -> bool:
    return word(row, _RESPONSE) == "Response ID" or "ImportId" in word(row, _RESPONSE)


def _imply(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    respell(table, _RESPONSE, "Status", "DistributionChannel")
    first_is_header = _is_header(table.rows[0])
    texts = table.rows[0] if first_is_header else {}
    # Embedded data has its own name for a text.
    columns = [
        column for column in table.header if not _OWN_COLUMNS.fullmatch(column) and word(texts, column) != column
    ]
    if isinstance(table, _Responses):
        texts = table.texts
        columns = [column for column in table.header if _QUESTION.match(word(table.import_ids, column))]
    leave_out(table, _is_header, "of the header")
    leave_out(table, _is_unreal, "of previews, tests and spam")
    _name_by_texts(table, given, {column: word(texts, column) for column in columns})
    answers = usable_answers(table, kind, given, {column: column for column in columns})
    rater = "PROLIFIC_PID" if all(word(row, "PROLIFIC_PID") for row in table.rows) else _RESPONSE
    return map_answers(table, kind, given, answers).over(map_rater(table, given, rater))


def _name_by_texts(table: Table, given: ColumnMapping, texts: dict[str, str]) -> None:
    """Where the tags are only Q1, Q2 and so on, the user's pattern is for the questions' texts."""
    patterns = [name for name in given.only(["score", "winner"]).mapped_columns if is_pattern(name)]
    if not patterns or matching_columns(patterns[0], list(texts)):
        return
    uses = Counter(texts.values())
    fitting = matching_columns(patterns[0], list(uses))
    for column, text in texts.items():
        if text in fitting and (uses[text] > 1 or text in table.header):
            raise InputError(f"{table.file}: several questions have the text of {column}. Give them export tags.")
        if text in fitting:
            table.add_column(text, table.cells(column))


RESPONSES = KnownFormat(
    name="the responses to a survey",
    maker="Qualtrics",
    columns=("StartDate", "EndDate", "RecordedDate", _RESPONSE),
    mappings=RATINGS_OR_PREFERENCES,
    imply=_imply,
    read=_read,
)
