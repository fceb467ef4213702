"""How a message names the control that settles it: an option in a command or the API, a menu or a field on a page.

A message asks for the name as it is made, so the code that reads a file need not know who will show its refusal.

>>> f"Name it with {column_control('output')}."
'Name it with --map output=COLUMN.'
>>> with worded_for_page():
...     f"Name it with {column_control('output')}."
'Name it with the role "output" in the menu over a column.'
"""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The labels of the preview's controls.
FILL_LABEL = "Give every row a text"
WHERE_LABEL = "Keep only some rows"
PATTERN_LABEL = "Find columns by a pattern"
LAYOUT_LABEL = "Layout"
HEADER_LABEL = "Column names"
# The choices of the menus that stand for --fill layout=NAME.
LAYOUT_CHOICES = {
    "item-rows": "A row for each item",
    "reference-rows": "A row for each reference",
    "reference-groups": "Groups between blank lines",
}

_for_page = ContextVar("for_page", default=False)


@contextmanager
def worded_for_page() -> Iterator[None]:
    """Messages that are made within the block name a page's controls."""
    token = _for_page.set(True)
    try:
        yield
    finally:
        _for_page.reset(token)


def control(option: str, *, on_page: str) -> str:
    """The one of the two that the message's reader can use."""
    return on_page if _for_page.get() else option


def option_aside(option: str) -> str:
    """Such as " (--replace)", after words that already describe the page's control."""
    return control(f" ({option})", on_page="")


def column_control(role: str) -> str:
    """What gives a column this role."""
    return control(f"--map {role}=COLUMN", on_page=f'the role "{role}" in the menu over a column')


def fill_control(role: str, text: str) -> str:
    """What gives every row this text for the role."""
    return control(f"--fill {role}={text}", on_page=f'{role} = {text} under "{FILL_LABEL}"')


def where_control(column: str, value: str) -> str:
    """What keeps only the rows with this value."""
    return control(f"--where {shlex.quote(f'{column}={value}')}", on_page=f'{column} = {value} under "{WHERE_LABEL}"')


def pattern_control(role: str, pattern: str) -> str:
    """What gives this role to all the columns whose names fit the pattern."""
    return control(f"--map '{role}={pattern}'", on_page=f'{role} = {pattern} under "{PATTERN_LABEL}"')


def layout_control(layout: str) -> str:
    """What chooses this layout of references."""
    return control(f"--fill layout={layout}", on_page=f'the layout "{LAYOUT_CHOICES[layout]}"')


def header_control(names: str) -> str:
    """What names the columns of a file that has no header."""
    return control(f"--fill header={names}", on_page=f'{names} under "{HEADER_LABEL}"')
