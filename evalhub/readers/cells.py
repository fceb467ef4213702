"""Cells become texts, lists of texts and JSON values that are exact and can be stored."""

import ast
import json
import math
import re
import warnings
from typing import Any

from evalhub.common.controls import control

from . import limits
from .errors import UnplacedColumnsError
from .table import NotText, Number, Table
from .wording import quoted

_SHOWN_CHARACTERS = 100
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LIST_OF_TEXTS = re.compile(r"""\s*\[\s*(?:["'].*["']\s*)?\]\s*""", re.DOTALL)


def texts(table: Table, column: str, *, optional: bool = False) -> list[str]:
    """A column's texts. Null and absent cells are "" if optional, and refused if not."""
    values = table.cells(column)
    if _are_clean_texts(values):
        return values
    return [text(table, row, column, cell, optional=optional) for row, cell in enumerate(values)]


def _are_clean_texts(values: list[Any]) -> bool:
    """Whether `text` would return every cell as it is. A whole column is checked many times faster than its cells."""
    if set(map(type, values)) != {str} or max(map(len, values)) > limits.MAX_TEXT_CHARACTERS:
        return False
    try:
        # Encoding fails on a surrogate, and a zero byte is a NUL character.
        return not any(0 in cell.encode() for cell in values)
    except UnicodeEncodeError:
        return False


def text(table: Table, row: int, column: str, cell: Any, *, optional: bool = False) -> str:
    """One cell as a text that can be stored. Any other cell is refused with its line."""
    if isinstance(cell, bool | int | float):
        return json.dumps(cell)
    if isinstance(cell, str):
        if len(cell) > limits.MAX_TEXT_CHARACTERS:
            problem = f"has {len(cell):,} characters, and the limit is {limits.MAX_TEXT_CHARACTERS:,}. Shorten it."
        elif match := _UNSTORABLE.search(cell):
            kind = "a NUL character" if match[0] == "\0" else "half of a surrogate pair"
            problem = f"has {kind} (U+{ord(match[0]):04X}), which cannot be stored. Remove it."
        else:
            return str(cell)
    elif is_null(cell):
        if optional:
            return ""
        problem = 'is null or absent. Give its text, or "" if the text is really empty.'
    elif isinstance(cell, NotText):
        problem = f"is {cell.kind} ({quoted(cell.spelling)}), not text. Store it as text."
    else:
        shape = "a list" if isinstance(cell, list) else "an object"
        how = control("--map ROLE=PATH", on_page="the menu over that path")
        raise UnplacedColumnsError(
            f"{table.where(row)}: {table.label(column)} is {shape}, not text. Give one text a row, or the path to it "
            f"with {how}.{table.format_advice}",
            table.file,
        )
    raise table.refusal(row, f"{table.label(column)} {problem}")


def looks_like_list(cell: Any) -> bool:
    """Whether a text spells a list of texts, as in ["a", "b"]."""
    return isinstance(cell, str) and _LIST_OF_TEXTS.fullmatch(cell) is not None


def text_list(table: Table, row: int, column: str, cell: Any) -> list[str]:
    """The texts of a list, which a flat table spells as JSON or as Python prints it. Any other cell is one text."""
    if looks_like_list(cell):
        cell = parse_list(text(table, row, column, cell).strip())
        if cell is None:
            raise table.refusal(row, f'{table.label(column)} looks like a list but is not one. Write it as ["a", "b"].')
    parts = cell if isinstance(cell, list) else [cell]
    return [text(table, row, column, part, optional=True) for part in parts]


def word_list(table: Table, row: int, column: str) -> list[str]:
    """A list, or a text with commas between the words."""
    cell = table.rows[row].get(column)
    words = text_list(table, row, column, cell)
    if not isinstance(cell, list) and not looks_like_list(cell):
        words = words[0].split(",")
    return [word.strip() for word in words if word.strip()]


def json_value(table: Table, row: int, column: str, cell: Any, depth: int = 0) -> Any:
    """A cell as plain JSON, with numbers as numbers."""
    if depth > limits.MAX_NESTING:
        raise table.refusal(row, f"{table.label(column)} is nested over {limits.MAX_NESTING} levels deep. Flatten it.")
    if is_null(cell):
        return None
    if isinstance(cell, bool):
        return cell
    if isinstance(cell, NotText):
        return cell.spelling
    if isinstance(cell, list):
        return [json_value(table, row, column, part, depth + 1) for part in cell]
    if isinstance(cell, dict):
        return {text(table, row, column, k): json_value(table, row, column, v, depth + 1) for k, v in cell.items()}
    if isinstance(cell, Number) and math.isfinite(float(cell)):
        return json.loads(cell)
    return text(table, row, column, cell)


def from_python(value: Any) -> Any:
    """A value that a library has parsed, as a cell. Cells stay as they are."""
    if value is None or isinstance(value, str | bool | NotText):
        return value
    if isinstance(value, float) and not math.isfinite(value):
        return NotText("not a finite number", "NaN" if math.isnan(value) else str(value))
    if isinstance(value, int | float):
        return Number(value)
    if isinstance(value, list | tuple):
        return [from_python(part) for part in value]
    if isinstance(value, dict):
        return {key: from_python(part) for key, part in value.items()}
    return NotText(f"of the type {type(value).__name__}", str(value)[:_SHOWN_CHARACTERS])


def is_null(cell: Any) -> bool:
    """Whether the cell says that there is no value, which an empty text does not."""
    # Python writes a missing value of a data frame as NaN.
    return cell is None or (isinstance(cell, NotText) and cell.spelling == "NaN")


def parse_literal(spelling: str) -> Any:
    """The value that is spelled as JSON, or as Python prints it. None if it is neither."""
    try:
        return json.loads(spelling)
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = ast.literal_eval(spelling)
            # NumPy prints ['a' 'b'], which Python would join into one text.
            is_exact = repr(parsed).replace(" ", "") == spelling.replace(" ", "")
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
        return parsed if is_exact else None


def parse_list(spelling: str) -> list[Any] | None:
    """The texts that a cell spells as a list, or None if it spells anything else."""
    parsed = parse_literal(spelling)
    return parsed if isinstance(parsed, list) and all(isinstance(part, str) for part in parsed) else None


def flags(table: Table, role: str) -> list[bool]:
    """A column of true and false. Absent or empty is false."""
    if role not in table.roles:
        return [False] * len(table.rows)
    words = [word.strip().lower() for word in texts(table, table.column(role), optional=True)]
    for row, word in enumerate(words):
        if word not in ("", "0", "1", "false", "true"):
            raise table.refusal(row, f"{quoted(role)} is {quoted(word)}, not true or false.")
    return [word in ("1", "true") for word in words]
