"""What a column's name suggests about whether it identifies rows."""

import re
from enum import Enum, auto

from .schemas import ITEMS, plain_name, reference_set_name


class Meaning(Enum):
    """What a column holds, as far as its name tells."""

    ID = auto()
    # A row's number, which a script may have counted afresh.
    POSITION = auto()
    # What several items have in common, such as a document or a turn.
    GROUP = auto()
    SOURCE = auto()
    REFERENCE = auto()
    KEYWORDS = auto()
    # What a system or its run produced, such as a rank.
    RESULT = auto()
    UNKNOWN = auto()


def _vocabulary(**names: str) -> dict[str, Meaning]:
    return {plain_name(name): Meaning[meaning] for meaning, each in names.items() for name in each.split()}


_ROLES = {"id": Meaning.ID, "source": Meaning.SOURCE, "reference": Meaning.REFERENCE, "keywords": Meaning.KEYWORDS}
# Whole names only, since "previous_sentence" is another item's source.
_WHOLE_NAMES = _vocabulary(
    SOURCE="instruction question query problem article sentence original",
    REFERENCE="expected expected_output expected_answer gold_answer gold_label reference_answer correct_answer",
)
_LAST_WORDS = _vocabulary(
    ID="id uid uuid guid qid key hash item docid segid sentid questionid taskid",
    POSITION="i idx index row line no nr num number pos position",
    GROUP="doc document docname seg segment turn dialogue conversation category domain genre topic dataset subset task",
)
_RESULT_WORDS = _vocabulary(
    RESULT="rank ranking score rating grade reward confidence prob probability logprob loss correct passed "
    "length len tokens count time latency seconds duration cost "
    "answer choice pred predicted prediction output response raw extracted retrieved finish stop status error "
    "run batch shard worker gpu device"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# What evalhub and pandas call a column without a name, which is usually a frame's index.
_UNNAMED = re.compile(r"column \d+|Unnamed: \d+")


def is_unnamed(column: str) -> bool:
    """Whether the name was made up for a column that has none."""
    return _UNNAMED.fullmatch(column) is not None


def meaning_of(column: str) -> Meaning:
    """By the whole name if it is known, and else by its words, as in "question_id"."""
    for role, meaning in _ROLES.items():
        if ITEMS.is_name_of(role, column):
            return meaning
    if reference_set_name(column):
        return Meaning.REFERENCE
    if is_unnamed(column):
        return Meaning.POSITION
    if plain_name(column) in _WHOLE_NAMES:
        return _WHOLE_NAMES[plain_name(column)]
    words = [word.lower() for word in _WORD.findall(column)]
    if any(word in _RESULT_WORDS for word in words):
        return Meaning.RESULT
    return _LAST_WORDS.get(words[-1], Meaning.UNKNOWN) if words else Meaning.UNKNOWN
