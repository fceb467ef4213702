"""Whether texts write "ä" or "한" as one character or as several. Most metrics take the two for different words."""

from collections.abc import Collection
from enum import StrEnum
from unicodedata import is_normalized, normalize

# A stray name in an English text is no form of the whole.
_LEAST_SHARE = 0.05
# Texts still count as composed with this share of exceptions, among those whose form shows.
_MOST_EXCEPTIONS = 0.1


class Form(StrEnum):
    """The Unicode normalization form of most of some texts, as messages name it."""

    COMPOSED = "composed Unicode (NFC)"
    DECOMPOSED = "decomposed Unicode (NFD)"
    # Such as Vietnamese with composed vowels and separate tone marks, or Bengali with precomposed nukta letters.
    NEITHER = "Unicode that is neither NFC nor NFD"


def form_of(texts: Collection[str]) -> Form | None:
    """None if the texts do not show one, as in ASCII."""
    beyond_ascii = [text for text in texts if not text.isascii()]
    if not beyond_ascii:
        return None
    others = [text for text in beyond_ascii if not is_normalized("NFC", text)]
    composed_count = sum(is_normalized("NFC", text) and not is_normalized("NFD", text) for text in beyond_ascii)
    if len(others) <= _MOST_EXCEPTIONS * (len(others) + composed_count):
        return Form.COMPOSED
    if len(others) <= composed_count or len(others) < _LEAST_SHARE * len(texts):
        return None
    decomposed_count = sum(is_normalized("NFD", text) for text in others)
    return Form.DECOMPOSED if 2 * decomposed_count > len(others) else Form.NEITHER


def compose(text: str) -> str:
    """The text in NFC."""
    return normalize("NFC", text)


def decompose(text: str) -> str:
    """The text in NFD."""
    return normalize("NFD", text)
