"""Ids, and the names of systems, samples, raters, criteria and metrics."""

import re
import unicodedata

from metrics.errors import InputError

from . import cells, limits
from .table import Table
from .wording import quoted

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufeff]")


def clean_name(spelling: str) -> str:
    """Without spaces around it, and in Unicode's form NFC."""
    # macOS stores accents as separate characters; nobody means another name by that.
    return unicodedata.normalize("NFC", spelling.strip())


def likeness(name: str) -> str:
    """What two names share if they differ only in case, letter width or a final period."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def checked_name(spelling: str, role: str, where: str) -> str:
    """One name, cleaned. If it cannot be stored, the refusal starts with `where`."""
    name = clean_name(spelling)
    if problem := _problem(name, role):
        raise InputError(f"{where}: {problem}")
    return name


def names(table: Table, role: str, *, optional: bool = False, stored: bool = False) -> list[str]:
    """A role's name in each row. If optional, a missing column or an empty cell gives "".

    Names of `stored` things may look alike, since a slip in one is refused when it is looked up.
    """
    if optional and role not in table.roles:
        return [""] * len(table.rows)
    spellings = cells.texts(table, table.column(role), optional=True)
    found = list(map(clean_name, spellings))
    for name in dict.fromkeys(found):
        if (name or not optional) and (problem := _problem(name, role)):
            raise table.refusal(found.index(name), problem)
    if role not in ("id", "sample") and not stored:
        _check_look_alikes(table, role, found)
    return found


def _problem(name: str, role: str) -> str | None:
    if not name:
        return f"the {role} is empty. Fill it in, or remove the row."
    if len(name) > limits.MAX_NAME_CHARACTERS:
        return f"the {role} {quoted(name)} is longer than {limits.MAX_NAME_CHARACTERS} characters. Shorten it."
    if _CONTROL.search(name):
        return f"the {role} {quoted(name)} has a control character. Remove it."
    return None


def _check_look_alikes(table: Table, role: str, found: list[str]) -> None:
    """A slip such as "Fluency" among "fluency" would quietly split one column of results in two."""
    first_spellings: dict[str, str] = {}
    for name in dict.fromkeys(found):
        first = first_spellings.setdefault(likeness(name), name)
        if first == name:
            continue
        if role == "rater":
            # Crowd platforms issue ids in which case matters.
            table.remarks.append(f"Took {quoted(first)} and {quoted(name)} as two raters, though they look alike.")
            return
        raise table.refusal(
            found.index(name),
            f"the {role} {quoted(name)} is nearly the same as {quoted(first)} on {table.line(found.index(first))}. "
            "Spell them alike, or give them clearly different names.",
        )
