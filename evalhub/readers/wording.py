"""Pieces of messages and notes."""

from collections.abc import Collection
from itertools import islice

from evalhub.common.wording import counted

__all__ = ["counted", "listed", "printable", "quoted"]

_QUOTED_CHARACTERS = 60


def printable(text: str) -> str:
    """Messages are stored and shown, so they must not carry a file's control characters or surrogates."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def quoted(text: str) -> str:
    """Between quotation marks, and cut short if it is long."""
    ellipsis = "..." if len(text) > _QUOTED_CHARACTERS else ""
    return f'"{printable(text[:_QUOTED_CHARACTERS])}{ellipsis}"'


def listed(texts: Collection[str], most: int = 8) -> str:
    """The first few texts in quotes, and how many more there are."""
    shown = ", ".join(map(quoted, islice(texts, most)))
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown
