"""The numbers that rating tools write beside the answers: timings, ids, payments. They are no criteria."""

import re

from evalhub.common.controls import column_control

from .key_columns import key_text
from .numbers import is_number
from .parsed import Caution
from .schemas import plain_name
from .table import Table
from .wording import listed

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# A longer name is a question, such as "Is the reply on time?".
_MOST_WORDS = 5
_TIMING_WORDS = {"seconds", "secs", "sec", "ms", "millis", "milliseconds", "minutes", "timestamp", "tstamp", "elapsed"}
_TIMING_LAST_WORDS = {"time", "duration", "latency", "date", "at"}
# These make a quality of it, as in "on time" and "up to date".
_PREPOSITIONS = {"on", "in", "to", "of", "over"}
_TIMING_NAMES = re.compile(
    r"time(start|end|spent|taken|used|per|ontask).*|(lead|work|start|end|response|reaction)time|rt"
    r"|.*(firstclick|lastclick|pagesubmit|clickcount)"
)
_OTHER_LAST_WORDS = {"id", "uid", "uuid", "idx", "latitude", "longitude", "tokens", "chars", "gold", "confidence"}
_OTHER_NAMES = re.compile(
    r"(row|line|item|trial|page|task|hit|batch|question|segment|annotator|rater)(no|nr|num|number|index)"
    r"|(display|presentation|trial)(order|position)|order|position|trial|batch|page|session|turn|version|project"
    r"|(source|output|target|text|response|summary)(len|length)|(word|token|char|character)count|n(um)?(words|chars)"
    r"|(price|cost)(perexample|usd)?|reward|bonus|payment|progress|finished|status|consent|age|year"
    r"|(passed)?attentioncheck(passed)?|wascancelled|(doc|hit|worker|assignment|task|user|session)id|unnamed:\d+"
)
# In seconds since 1970, this is the year 2001. No scale reaches it.
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?(\.\d*)?")
# A point of the usual rating scales, which end at 10 or below.
_SCALE_POINT = re.compile(r"-?(\d|10)(\.0)?")


def is_timing(name: str) -> bool:
    """Whether the name is that of a moment or a duration, as "lead_time" and "WorkTimeInSeconds" are."""
    if _TIMING_NAMES.fullmatch(plain_name(name)):
        return True
    words = _words(name)
    if not _TIMING_WORDS.isdisjoint(words):
        return True
    return bool(words) and words[-1] in _TIMING_LAST_WORDS and _PREPOSITIONS.isdisjoint(words[-2:])


def is_bookkeeping(table: Table, column: str, name: str = "") -> bool:
    """Whether a column tells of the rating and not of the output. `name` is its name without a tool's prefix."""
    name = name or column
    if name.startswith("_") or is_timing(name) or _OTHER_NAMES.fullmatch(plain_name(name)):
        return True
    words = _words(name)
    if words and words[-1] in _OTHER_LAST_WORDS:
        return True
    filled = [cell for cell in table.cells(column) if cell]
    return bool(filled) and all(isinstance(cell, str) and _UNIX_TIME.fullmatch(cell) for cell in filled)


def caution_against_lost_criteria(table: Table, left_out: list[str]) -> None:
    """Warn of the columns that were taken for bookkeeping by their names, although their values could be ratings."""
    doubtful = [column for column in left_out if _could_be_ratings(table, column)]
    if doubtful:
        table.remarks.append(
            Caution(
                f"Left out {listed(doubtful)} as bookkeeping, although the values could be ratings. If they are, name "
                f"each criterion with {column_control('score')}."
            )
        )


def _could_be_ratings(table: Table, column: str) -> bool:
    if column.startswith("_") or plain_name(column).endswith("id"):
        return False
    values = {key_text(cell) for cell in table.cells(column)}
    points = {value for value in values if _SCALE_POINT.fullmatch(value)}
    return len(points) > 1 and not any(map(is_number, values - points))


def _words(name: str) -> list[str]:
    """In lower case. A question has none."""
    words = [word.lower() for word in _WORD.findall(name)]
    return [] if "?" in name or len(words) > _MOST_WORDS else words
