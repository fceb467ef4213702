"""Label Studio's exports. JSON has a row for each task. JSON-MIN and CSV have one for each annotation."""

from collections import defaultdict
from typing import Any

from evalhub.common.controls import column_control, control

from ...errors import UnplacedColumnsError
from ...key_names import Meaning, meaning_of
from ...mapping import IGNORE, NO_MAPPING, ColumnMapping
from ...paths import CellPath
from ...schemas import UPLOAD_SCHEMAS, UploadKind
from ...table import Table
from ...wording import quoted
from ..description import KnownFormat
from .answers import (
    RATINGS_OR_PREFERENCES,
    Questions,
    map_answers,
    names_answers,
    require_known_answers,
    usable_answers,
)
from .rows import Row, is_true, leave_out, replace_rows, respell, word

# The key under which each of the tags Rating, Number, Choices and Pairwise holds its answer.
_ANSWER_KEYS = ("rating", "number", "choices", "selected")
_OWN_COLUMNS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "agreement", "ground_truth")


def _entries(cell: Any) -> list[Row]:
    """The objects in a list, which CSV spells as JSON."""
    entries = CellPath("cell", ("*",)).value({"cell": cell})
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _answer(table: Table, row: int, question: str, values: list[Any]) -> Any:
    """The one answer among a tag's values, or None for a tag of another kind, such as a text area."""
    answers = []
    for value in values:
        for key in _ANSWER_KEYS:
            if isinstance(value, dict) and value.get(key) is not None:
                answers.append(CellPath("value", (key,)).value({"value": value}))
    if len(answers) > 1 and not all(isinstance(answer, list) for answer in answers):
        raise table.refusal(row, f"{quoted(question)} is answered for several regions. Keep one answer for the text.")
    if len(answers) != 1:
        return None
    is_one_choice = isinstance(answers[0], list) and len(answers[0]) == 1
    return answers[0][0] if is_one_choice else answers[0]


def _split_tasks(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    """A task's predictions are a model's, and its id is Label Studio's own. Neither is read."""
    origins = []
    rows = []
    questions: Questions = {}
    for number, task in enumerate(table.rows):
        data = task["data"] if isinstance(task.get("data"), dict) else {}
        for annotation in _entries(task.get("annotations")):
            values = defaultdict(list)
            for result in _entries(annotation.get("result")):
                values[word(result, "from_name")].append(result.get("value"))
            answers = {question: _answer(table, number, question, own) for question, own in values.items()}
            # An answer may have the name of the data that it corrects.
            questions |= {f"answer.{question}": question for question in answers}
            row = data | {f"answer.{question}": answer for question, answer in answers.items()}
            row |= {"data": data, "completed_by": _annotator(annotation)}
            rows.append(row | {"was_cancelled": annotation.get("was_cancelled")})
            origins.append(number)
    if not rows:
        raise table.refusal(0, "no task has an annotation. Export the project once it has some.")
    replace_rows(table, origins, rows)
    leave_out(table, lambda row: is_true(row, "was_cancelled"), "of skipped tasks")
    answers = usable_answers(table, kind, given, questions)
    return map_answers(table, kind, given, answers).over(ColumnMapping({IGNORE: ["data"]}))


def _annotator(annotation: Row) -> str:
    user = annotation.get("completed_by")
    if isinstance(user, dict):
        return word(user, "email") or word(user, "id")
    return word(annotation, "completed_by")


def _has_tasks(table: Table) -> bool:
    annotations = (entry for task in table.rows for entry in _entries(task.get("annotations")))
    has_data = isinstance(table.rows[0].get("data"), dict)
    return has_data and any("result" in annotation and "completed_by" in annotation for annotation in annotations)


def _unwrap_answers(table: Table) -> set[str]:
    """Make 4 of [{"rating": 4}], and return the columns that had such cells."""
    tagged = set()
    for number, row in enumerate(table.rows):
        for column, cell in row.items():
            answer = _answer(table, number, column, _entries(cell))
            if answer is not None:
                row[column] = answer
                tagged.add(column)
    return tagged


def _imply_flat(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    respell(table, "was_cancelled")
    leave_out(table, lambda row: is_true(row, "was_cancelled") or not word(row, "annotation_id"), "without an answer")
    tagged = _unwrap_answers(table)
    system_columns = _system_columns(table, kind, given)
    questions = {column: column for column in table.header if column not in _OWN_COLUMNS}
    answers = usable_answers(table, kind, given, questions)
    if kind is UploadKind.RATINGS and not names_answers(given):
        require_known_answers(table, answers, tagged, ["id", *system_columns])
    return map_answers(table, kind, given, answers).over(_map_id(table, given, system_columns))


def _system_columns(table: Table, kind: UploadKind, given: ColumnMapping) -> list[str]:
    schema = UPLOAD_SCHEMAS[kind]
    roles = [role for role in ("system", "system_a", "system_b") if role in schema.roles]
    named = [column for column in table.header if any(schema.is_name_of(role, column) for role in roles)]
    return given.only(roles).mapped_columns + named


def _map_id(table: Table, given: ColumnMapping, system_columns: list[str]) -> ColumnMapping:
    """The column "id" numbers Label Studio's tasks, unless their data had an id, which then takes its place."""
    if "id" in given.roles or "id" not in table.header:
        return NO_MAPPING
    systems_by_id = defaultdict(set)
    for row in table.rows:
        systems_by_id[word(row, "id")].add(tuple(word(row, column) for column in system_columns))
    is_shared_by_tasks = any(len(systems) > 1 for systems in systems_by_id.values())
    if is_shared_by_tasks or not all(map(str.isdecimal, systems_by_id)):
        return NO_MAPPING
    others = [column for column in table.header if column not in _OWN_COLUMNS]
    if any(meaning_of(column) in (Meaning.ID, Meaning.SOURCE) for column in others):
        return ColumnMapping({IGNORE: ["id"]})
    its_role = control("--map id=id", on_page='its role "id"')
    raise UnplacedColumnsError(
        f"{table.file}: \"id\" may be the number of Label Studio's task, and not your item's. If it is the item's, say "
        f"so with {its_role}. Otherwise name the right column with {column_control('id')}.",
        table.file,
    )


TASKS = KnownFormat(
    name="an export in JSON",
    maker="Label Studio",
    columns=("annotations",),
    mappings=dict.fromkeys(RATINGS_OR_PREFERENCES, ColumnMapping.parse(["rater=completed_by"])),
    confirm=_has_tasks,
    imply=_split_tasks,
)
ANNOTATIONS = KnownFormat(
    name="an export in JSON-MIN or CSV",
    maker="Label Studio",
    columns=("annotation_id", "annotator", "lead_time"),
    mappings=dict.fromkeys(RATINGS_OR_PREFERENCES, ColumnMapping.parse(["rater=annotator"])),
    confirm=lambda table: {"annotation_id", "created_at"} <= set(table.header),
    imply=_imply_flat,
)
