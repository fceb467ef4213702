"""Chatbot Arena's battles and MT-Bench's judgments, which LMSYS publishes in one layout."""

import re
from typing import Any

from ...machine_judges import machine_refusal, names_a_model
from ...mapping import NO_MAPPING, ColumnMapping
from ...paths import CellPath
from ...schemas import UploadKind
from ...table import Table
from ...wording import quoted
from ..description import KnownFormat
from ..outputs.mt_bench import turn_id
from .rows import Row, is_true, leave_out, replace_rows, respell, word

_SIDES = ("a", "b")
_MT_BENCH_JUDGE = re.compile(r"(expert|author)_\d+")
_WINNER_FLAGS = {"winner_model_a": "model_a", "winner_model_b": "model_b", "winner_tie": "tie"}
# FastChat's score where it found none in the judge's reply.
_NO_SCORE = "-1"


def _judge(row: Row) -> str:
    """FastChat gives a list of the model and its prompt."""
    return word(row, "judge").partition(",")[0]


def _turn_ids(table: Table) -> list[str]:
    """As the items from MT-Bench's questions have them, such as 81-2."""
    return [turn_id(word(row, "question_id"), word(row, "turn")) for row in table.rows]


def _refuse_models(table: Table) -> None:
    for number, row in enumerate(table.rows):
        if names_a_model(_judge(row)):
            raise machine_refusal(table, number, _judge(row))


def _messages(table: Table, row: int, side: str, role: str) -> list[str]:
    column = f"conversation_{side}"
    messages: Any = CellPath(column, ("*",)).value(table.rows[row]) or []
    texts: list[Any] = [each.get("content") for each in messages if isinstance(each, dict) and each.get("role") == role]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise table.refusal(row, f"{quoted(column)} lacks the {role}'s texts. Use the file with the conversations.")
    return texts


def _text(table: Table, row: int, side: str, role: str, *, by_turn: bool) -> str:
    """A vote in the Arena is on the whole conversation, and one in MT-Bench on a single turn."""
    texts = _messages(table, row, side, role)
    if not by_turn:
        return "\n\n".join(texts)
    by_number = {str(turn): text for turn, text in enumerate(texts, 1)}
    turn = word(table.rows[row], "turn")
    if turn not in by_number:
        raise table.refusal(row, f"the conversation has no turn {quoted(turn)}. Correct or remove the row.")
    return by_number[turn]


def _to_texts(table: Table, kind: UploadKind, *, by_turn: bool) -> None:
    """Each item or output once, however many votes it got."""
    found: dict[tuple[str, ...], tuple[int, Row]] = {}
    for number, row in enumerate(table.rows):
        for side in _SIDES:
            texts = {"id": word(row, "id"), "source": _text(table, number, "a", "user", by_turn=by_turn)}
            if kind is UploadKind.OUTPUTS:
                texts["system"] = word(row, f"model_{side}")
                texts["output"] = _text(table, number, side, "assistant", by_turn=by_turn)
            elif by_turn:
                texts["doc"] = word(row, "question_id")
            found.setdefault(tuple(texts.values()), (number, texts))
    replace_rows(table, [number for number, _ in found.values()], [texts for _, texts in found.values()])


def _imply_battles(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    respell(table, "model_a", "model_b", "judge", "winner", *_WINNER_FLAGS)
    if kind is UploadKind.PREFERENCES:
        _refuse_models(table)
    if "anony" not in table.filter_columns:
        leave_out(table, lambda row: word(row, "anony").lower() == "false", "whose voter saw the models' names")
    leave_out(table, lambda row: word(row, "model_a") == word(row, "model_b"), "of a model against itself")
    if kind is not UploadKind.PREFERENCES:
        table.add_column("id", [word(row, "id") or word(row, "question_id") for row in table.rows])
        table.remarks.append("Where a battle has several turns, each side's are joined with blank lines.")
        _to_texts(table, kind, by_turn=False)
    elif "winner" not in table.header:
        table.add_column("winner", [_flagged_winner(table, row) for row in range(len(table.rows))])
        return ColumnMapping({"winner": ["winner"]})
    return NO_MAPPING


def _flagged_winner(table: Table, row: int) -> str:
    winners = [winner for flag, winner in _WINNER_FLAGS.items() if is_true(table.rows[row], flag)]
    if len(winners) != 1:
        raise table.refusal(row, f"exactly one of {', '.join(_WINNER_FLAGS)} must be 1. Correct or remove the row.")
    return winners[0]


def _imply_turns(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    if kind is UploadKind.PREFERENCES:
        _refuse_models(table)
    if "id" not in table.header:
        table.add_column("id", _turn_ids(table))
    if kind is not UploadKind.PREFERENCES:
        _to_texts(table, kind, by_turn=True)
    return NO_MAPPING


def _imply_model_verdicts(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    if kind is not UploadKind.SCORES:
        advice = "Add the file as scores, which makes a metric of it." if "score" in table.header else ""
        raise machine_refusal(table, 0, _judge(table.rows[0]), advice or "Import people's votes in its place.")
    leave_out(table, lambda row: word(row, "score") == _NO_SCORE, "in which the judge gave no score")
    table.add_column("id", _turn_ids(table))
    table.add_column("metric", [f"mt-bench-{_judge(row)}" for row in table.rows])
    return NO_MAPPING


def _is_mt_bench(table: Table) -> bool:
    judge = _judge(table.rows[0])
    return "tstamp" not in table.header and (_MT_BENCH_JUDGE.fullmatch(judge) is not None or judge == "gpt4_pair")


def _is_arena(table: Table) -> bool:
    return "anony" in table.header or word(table.rows[0], "judge").startswith("arena_user")


def _imply_refusal(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    _refuse_models(table)
    return NO_MAPPING


_WITH_TEXTS = dict.fromkeys((UploadKind.ITEMS, UploadKind.OUTPUTS, UploadKind.PREFERENCES), NO_MAPPING)
_AS_PEOPLES = dict.fromkeys((UploadKind.RATINGS, UploadKind.PREFERENCES), NO_MAPPING)

MT_BENCH_VOTES = KnownFormat(
    name="votes on MT-Bench",
    maker="LMSYS",
    columns=("question_id", "model_a", "model_b", "winner", "judge", "turn"),
    mappings=_WITH_TEXTS,
    confirm=_is_mt_bench,
    imply=_imply_turns,
)
BATTLES = KnownFormat(
    name="battles of Chatbot Arena",
    maker="LMSYS",
    columns=("model_a", "model_b", "winner", "tstamp"),
    mappings=_WITH_TEXTS,
    confirm=_is_arena,
    imply=_imply_battles,
)
FLAGGED_BATTLES = KnownFormat(
    name="battles of Chatbot Arena",
    maker="LMSYS",
    columns=("model_a", "model_b", *_WINNER_FLAGS),
    mappings={UploadKind.PREFERENCES: NO_MAPPING},
    imply=_imply_battles,
)
MODEL_BATTLES = KnownFormat(
    name="battles that a model judged",
    maker="LMSYS",
    columns=("model_a", "model_b", "judge"),
    mappings={UploadKind.PREFERENCES: NO_MAPPING},
    confirm=lambda table: any(names_a_model(_judge(row)) for row in table.rows),
    imply=_imply_refusal,
)
MODEL_GRADES = KnownFormat(
    name="a model's grades on MT-Bench",
    maker="LMSYS",
    columns=("question_id", "model", "judge", "user_prompt", "judgment", "score", "turn"),
    mappings=_AS_PEOPLES | {UploadKind.SCORES: NO_MAPPING},
    imply=_imply_model_verdicts,
)
MODEL_PAIRS = KnownFormat(
    name="a model's verdicts on MT-Bench",
    maker="LMSYS",
    columns=("judge", "g1_winner", "g2_winner"),
    mappings=_AS_PEOPLES,
    imply=_imply_model_verdicts,
)
MODEL_GAMES = KnownFormat(
    name="a model's verdicts on Arena-Hard",
    maker="LMSYS",
    columns=("judge", "games.0.judgment"),
    mappings=_AS_PEOPLES,
    imply=_imply_model_verdicts,
)
