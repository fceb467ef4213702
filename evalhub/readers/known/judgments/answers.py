"""Exports of general tools, whose columns the user named. A tool's description says which of them hold answers."""

import re
from collections import defaultdict

from evalhub.common.controls import column_control, fill_control, pattern_control

from ...bookkeeping import caution_against_lost_criteria, is_bookkeeping
from ...errors import UnplacedColumnsError
from ...mapping import COLUMN_NAME, IGNORE, NO_MAPPING, ColumnMapping
from ...numbers import holds_numbers
from ...schemas import UPLOAD_SCHEMAS, Schema, UploadKind, plain_name
from ...table import Table
from ...winners import SCORES_BY_WORD
from ...wording import listed
from .rows import word

# For `KnownFormat.mappings`, where `imply` says everything.
RATINGS_OR_PREFERENCES = {UploadKind.RATINGS: NO_MAPPING, UploadKind.PREFERENCES: NO_MAPPING}

# By the column: the name of its question, which becomes the criterion's.
Questions = dict[str, str]

_NUMBERED = re.compile(r"(.*?)[\s_.-]*(\d+)")
_SYSTEM_ROLES = {UploadKind.RATINGS: ["system"], UploadKind.PREFERENCES: ["system_a", "system_b"]}
_PATTERNS = {UploadKind.RATINGS: "{id}_{system}_{criterion}", UploadKind.PREFERENCES: "{id}_{system_a}_vs_{system_b}"}


def names_answers(given: ColumnMapping) -> bool:
    """Whether the user has said which columns hold the answers."""
    return bool(given.roles & {"score", "winner"})


def usable_answers(table: Table, kind: UploadKind, given: ColumnMapping, questions: Questions) -> Questions:
    """Those that the user chose, or else those that hold scores, or winners, and have no other role."""
    schema = UPLOAD_SCHEMAS[kind]
    if names_answers(given):
        chosen = given.columns.get(schema.value_role or "", [])
        return {column: questions[column] for column in chosen} if questions.keys() >= set(chosen) else {}
    other_roles = [role for role in schema.roles if role != schema.value_role]
    taken = {*given.mapped_columns, *table.filter_columns, *table.unnamed_columns}
    systems = _system_names(table, schema, given) if kind is UploadKind.PREFERENCES else set()
    usable = {}
    bookkeeping = []
    for column, name in questions.items():
        if column in taken or any(schema.is_name_of(role, name) for role in other_roles):
            continue
        if kind is UploadKind.PREFERENCES:
            is_answer = schema.is_name_of("winner", name) or _holds_winners(table, column, systems)
        else:
            is_answer = holds_numbers(table, column)
            if is_answer and is_bookkeeping(table, column, name):
                bookkeeping.append(column)
                continue
        if is_answer:
            usable[column] = name
    caution_against_lost_criteria(table, bookkeeping)
    return usable


def require_known_answers(table: Table, answers: Questions, certain: set[str], task_columns: list[str]) -> None:
    """For tools that write a task's own data beside the answers. Only an answer differs between a task's raters."""
    unclear = [column for column in answers if column not in certain and not _differs(table, column, task_columns)]
    if unclear and len(answers) > 1:
        raise UnplacedColumnsError(
            f"{table.file}: nothing shows whether {listed(unclear)} holds raters' answers or your own data. Name the "
            f"answers with {column_control('score')}, or leave your data out with {column_control(IGNORE)}.",
            table.file,
        )


def map_answers(table: Table, kind: UploadKind, given: ColumnMapping, answers: Questions) -> ColumnMapping:
    """Each answer as a criterion. Where a task has several outputs, "fluency2" is about "system2"."""
    schema = UPLOAD_SCHEMAS[kind]
    assert schema.value_role is not None
    missing = [role for role in _SYSTEM_ROLES[kind] if not _has_role(table, schema, given, role)]
    has_one_winner = kind is UploadKind.PREFERENCES and len(answers) == 1
    is_criterion_settled = has_one_winner or _has_role(table, schema, given, "criterion")
    if names_answers(given):
        # The columns may also stand for systems or raters.
        others = given.without([schema.value_role, IGNORE])
        differ_otherwise = any(len(own) > 1 or COLUMN_NAME in own for own in (others.columns | others.fills).values())
        if missing or is_criterion_settled or differ_otherwise or not answers:
            return NO_MAPPING
        return ColumnMapping(fills={"criterion": list(answers.values())})
    if missing == ["system"] and (numbered := _pair_by_number(table, schema, given, answers)):
        return numbered
    if missing:
        raise _no_system(table, kind, missing[0])
    if not answers:
        raise UnplacedColumnsError(
            f"{table.file}: none of its questions is answered with a {schema.value_role}. If the answers are words, "
            f"export their numbers. Or name the column with {column_control(schema.value_role)}.",
            table.file,
        )
    columns = {schema.value_role: list(answers)}
    if is_criterion_settled:
        if len(answers) > 1:
            raise UnplacedColumnsError(
                f"{table.file}: {listed(answers)} could each be the {schema.value_role} for that criterion. "
                f"Name one with {column_control(schema.value_role)}.",
                table.file,
            )
        return ColumnMapping(columns)
    return ColumnMapping(columns, {"criterion": list(answers.values())})


def map_rater(table: Table, given: ColumnMapping, column: str) -> ColumnMapping:
    """The tool's own id as the rater, unless the user has asked for the rater or names one in a pattern."""
    schema = UPLOAD_SCHEMAS[UploadKind.RATINGS]
    in_pattern = any("{rater}" in name for name in given.mapped_columns)
    if in_pattern or _has_role(table, schema, given, "rater"):
        return NO_MAPPING
    return ColumnMapping({"rater": [column]})


def _has_role(table: Table, schema: Schema, given: ColumnMapping, role: str) -> bool:
    return role in given.roles or any(schema.is_name_of(role, column) for column in table.header)


def _system_names(table: Table, schema: Schema, given: ColumnMapping) -> set[str]:
    systems: set[str] = set()
    for role in ("system_a", "system_b"):
        columns = given.columns.get(role) or [column for column in table.header if schema.is_name_of(role, column)]
        systems.update(word(row, column) for column in columns for row in table.rows)
        systems.update(given.fills.get(role, []))
    return systems


def _holds_winners(table: Table, column: str, systems: set[str]) -> bool:
    """One winner is enough, so that a slip in another row is refused and does not hide the column."""
    answers = {word(row, column) for row in table.rows} - {""}
    return any(answer in systems or plain_name(answer) in SCORES_BY_WORD for answer in answers)


def _differs(table: Table, column: str, task_columns: list[str]) -> bool:
    answers = defaultdict(set)
    for row in table.rows:
        answers[tuple(word(row, name) for name in task_columns)].add(word(row, column))
    return any(len(own) > 1 for own in answers.values())


def _pair_by_number(table: Table, schema: Schema, given: ColumnMapping, answers: Questions) -> ColumnMapping | None:
    by_number: dict[str, dict[str, str]] = {"system": {}, "id": {}}
    for column in table.header:
        if match := _NUMBERED.fullmatch(column):
            for role, columns in by_number.items():
                if schema.is_name_of(role, match[1]):
                    columns[match[2]] = column
    own_columns = {column for columns in by_number.values() for column in columns.values()}
    questions = {
        column: match
        for column, name in answers.items()
        if name not in own_columns and (match := _NUMBERED.fullmatch(name))
    }
    numbers = [match[2] for match in questions.values()]
    if not numbers or not by_number["system"].keys() >= set(numbers):
        return None
    mapped = {"score": list(questions)}
    for role, columns in by_number.items():
        if columns.keys() >= set(numbers):
            mapped[role] = [columns[number] for number in numbers]
    if "criterion" in given.roles and len({match[1] for match in questions.values()}) > 1:
        return None
    return ColumnMapping(mapped, {"criterion": [match[1] or "rating" for match in questions.values()]})


def _no_system(table: Table, kind: UploadKind, role: str) -> UnplacedColumnsError:
    value_role = UPLOAD_SCHEMAS[kind].value_role
    assert value_role is not None
    advice = (
        f" If the questions' names tell, give their pattern, such as {pattern_control(value_role, _PATTERNS[kind])}."
    )
    return UnplacedColumnsError(
        f"{table.file}: no column is named as the {role}, so nothing says whose output an answer is about. "
        f"Say so with {column_control(role)} or {fill_control(role, 'NAME')}.{advice}",
        table.file,
    )
