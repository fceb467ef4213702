"""Surveys put the item and the system into each question's name. A pattern such as {id}_{system} takes them out."""

import re
from dataclasses import replace

from metrics.errors import InputError

from . import limits
from .bookkeeping import is_timing
from .errors import UnplacedColumnsError
from .mapping import ColumnMapping
from .schemas import Schema, UploadKind
from .table import Table
from .wording import listed, quoted

# A number that pairs the columns of several roles, as in fluency{n} and system{n}.
_NUMBER = "n"
# Systems' names may hold the very characters that separate the parts, as gpt_4 does.
_SYSTEM_ROLES = ("system", "system_a", "system_b")
_PART = re.compile(r"\{(id|system|system_a|system_b|sample|rater|criterion|metric|n)\}")
# The time that a match takes grows with the power of their number.
_MOST_PARTS = 4


def is_pattern(name: str) -> bool:
    """Whether the name stands for several columns."""
    return _PART.search(name) is not None


def expand_pattern(table: Table, schema: Schema, mapping: ColumnMapping) -> ColumnMapping:
    """Spell out a pattern for the scores, winners or outputs: a column for each match, with its parts filled in."""
    value_role = schema.value_role or ""
    names = mapping.columns.get(value_role, [])
    if not any(is_pattern(name) and name not in table.header for name in names):
        return mapping
    if len(names) > 1:
        raise InputError(f"A pattern stands for all the columns of the {value_role}. Give only one of {listed(names)}.")
    [pattern] = names
    roles = [part for part in _PART.findall(pattern) if part != _NUMBER]
    if unfit := [role for role in roles if role not in schema.roles or role in mapping.roles]:
        raise InputError(f"The pattern {quoted(pattern)} names {listed(unfit)}, which is no open role here. Remove it.")
    matches = matching_columns(pattern, table.header)
    if schema.kind is UploadKind.RATINGS:
        # A survey's timers are named after their questions.
        timers = {column for column, parts in matches.items() if is_timing(parts.get("criterion", column))}
        matches = {column: parts for column, parts in matches.items() if column not in timers}
    if not matches:
        raise UnplacedColumnsError(
            f"{table.file}: no column fits the pattern {quoted(pattern)}. They are {listed(table.header, 30)}.",
            table.file,
        )

    columns = mapping.columns | {value_role: list(matches)}
    for role, own in mapping.columns.items():
        if role != value_role and len(own) == 1 and is_pattern(own[0]):
            columns[role] = [_filled_in(own[0], parts) for parts in matches.values()]
    fills = mapping.fills | {role: [parts[role] for parts in matches.values()] for role in roles}
    return replace(mapping, columns=columns, fills=fills)


def matching_columns(pattern: str, header: list[str]) -> dict[str, dict[str, str]]:
    """Each column that fits the pattern, with the text of each of its parts."""
    expression = _compiled(pattern)
    short_names = (column for column in header if len(column) <= limits.MAX_NAME_CHARACTERS)
    return {column: match.groupdict() for column in short_names if (match := expression.fullmatch(column))}


def _filled_in(pattern: str, parts: dict[str, str]) -> str:
    return _PART.sub(lambda part: parts.get(part[1], part[0]), pattern)


def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = _PART.split(pattern)
    literals = pieces[::2]
    parts = pieces[1::2]
    if len(parts) > _MOST_PARTS or len(set(parts)) < len(parts):
        raise InputError(f"The pattern {quoted(pattern)} may have {_MOST_PARTS} parts in braces, and each only once.")
    expression = re.escape(literals[0])
    for at, part in enumerate(parts):
        before = literals[at]
        after = literals[at + 1]
        if at > 0 and not before and part != _NUMBER:
            raise InputError(f"In the pattern {quoted(pattern)}, nothing separates {{{part}}} from the part before it.")
        expression += f"(?P<{part}>{_part_expression(part, before[-1:] + after[:1])}){re.escape(after)}"
    return re.compile(expression)


def _part_expression(part: str, neighbours: str) -> str:
    if part == _NUMBER:
        return r"\d+"
    separators = "".join(character for character in neighbours if not character.isalnum())
    if part in _SYSTEM_ROLES or not separators:
        return ".+?"
    return f"[^{re.escape(separators)}]+?"
