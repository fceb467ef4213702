"""Pieces of messages and notes."""

from collections.abc import Collection
from itertools import islice

from evalhub.common.wording import counted

__all__ = ["counted", "listed", "printable", "quoted"]


def printable(text: str) -> str:
    """Messages are stored and shown, so they must not carry a file's control characters or surrogates."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def quoted(text: str) -> str:
    return f'"{printable(text[:60])}{"..." if len(text) > 60 else ""}"'


def listed(texts: Collection[str], most: int = 8) -> str:
    shown = ", ".join(map(quoted, islice(texts, most)))
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown
