"""MT-Bench's questions and FastChat's answers to them. Each turn is an item, with an id such as 81-2."""

from typing import Any

from ... import limits
from ...failures import FAILED, FAILURE_COLUMNS, Generation, add_generations
from ...mapping import ColumnMapping
from ...schemas import ITEMS, UploadKind
from ...table import Number, Table
from ..description import KnownFormat
from .records import at, has_named_roles, list_at, word_at

# What FastChat writes for an answer when an API or a local model fails.
_ERRORS = ("$ERROR$", "ERROR")
# Each item repeats the turns before it, so their size grows with the square of this.
_MOST_TURNS = 100


def turn_id(question_id: str, turn: int | str) -> str:
    """The id of the item for one turn of a question. Turns count from 1."""
    return f"{question_id}-{turn}"


def _turn_texts(holder: Any) -> list[Any]:
    """Arena-Hard, which took over the format, wraps each text in an object."""
    return [at(turn, "content") if isinstance(turn, dict) else turn for turn in list_at(holder, "turns")]


def _turn_keys(table: Table, row: int, turn: int) -> dict[str, Any]:
    question_id = word_at(table.rows[row], "question_id")
    if not question_id:
        raise table.refusal(row, 'the "question_id" is missing. Fill it in.')
    return {"id": turn_id(question_id, turn), "turn": Number(turn)}


def _replace_rows(table: Table, origins: list[int], rows: list[dict[str, Any]]) -> None:
    limits.check_count(table.file, len(rows), limits.MAX_ROWS, "turns")
    table.keep_rows(origins)
    table.rows = rows
    table.header = list(dict.fromkeys(column for row in rows for column in row))


def _split_questions(table: Table, kind: UploadKind) -> None:
    origins = []
    rows = []
    for row, question in enumerate(table.rows):
        texts = _turn_texts(question)
        references = list_at(question, "reference")
        if not texts:
            raise table.refusal(row, '"turns" is not a list of texts. Give one for each turn.')
        if question.get("reference") and len(references) != len(texts):
            raise table.refusal(row, '"reference" does not have a text for each turn. Write "" for a turn without one.')
        fields = {column: cell for column, cell in question.items() if column not in ("turns", "reference")}
        for turn, text in enumerate(texts, 1):
            # As a document, a question's turns are resampled together.
            item = {"doc": question.get("question_id")} | fields | _turn_keys(table, row, turn)
            item |= {"source": text, "user_turns": texts[:turn]}
            if references:
                item["reference"] = references[turn - 1]
            origins.append(row)
            rows.append(item)
            limits.check_count(table.file, turn, _MOST_TURNS, "turns in a question")
    _replace_rows(table, origins, rows)


def _split_answers(table: Table, kind: UploadKind) -> None:
    has_samples = any(at(answer, "choices.1") for answer in table.rows)
    origins = []
    rows = []
    for row, answer in enumerate(table.rows):
        choices = [_turn_texts(choice) for choice in list_at(answer, "choices")]
        if not choices or not all(choices):
            raise table.refusal(row, '"choices" does not hold the answers under "turns". Correct or remove the row.')
        for sample, texts in enumerate(choices):
            for turn, text in enumerate(texts, 1):
                output = answer | _turn_keys(table, row, turn) | {"answer": text}
                if has_samples:
                    output["sample"] = str(sample)
                origins.append(row)
                rows.append(output)
    _replace_rows(table, origins, rows)
    generations = [Generation(text, FAILED if text in _ERRORS else None) for text in table.cells("answer")]
    if kind is UploadKind.OUTPUTS:
        add_generations(table, "answer", generations)
    elif failed := [row for row, generation in enumerate(generations) if generation.failure]:
        raise table.refusal(failed[0], "the generation failed, so it is no reference. Generate it again.")


QUESTIONS = KnownFormat(
    name="questions of MT-Bench",
    maker="LMSYS",
    columns=("question_id", "turns.0"),
    mappings={
        UploadKind.ITEMS: ColumnMapping.parse(["source=source"]),
        UploadKind.REFERENCES: ColumnMapping.parse(["reference=reference", "ignore=user_turns"]),
    },
    confirm=lambda table: not has_named_roles(table, ITEMS, "id", "source"),
    prepare=_split_questions,
)
ANSWERS = KnownFormat(
    name="answers to MT-Bench",
    maker="LMSYS",
    columns=("question_id", "choices.0.turns.0"),
    mappings={
        UploadKind.REFERENCES: ColumnMapping.parse(["reference=answer"]),
        UploadKind.OUTPUTS: ColumnMapping.parse(["output=answer"]),
    },
    other_columns=("id", "question_id", "turn", "model_id", "sample", *FAILURE_COLUMNS),
    prepare=_split_answers,
)
