"""Lower-cased words in any script. On ASCII text they are rouge-score's tokens."""

import unicodedata
from collections.abc import Sequence

import regex

from metrics.overlap.tokens import JOINS, SEPARATES, STANDS_ALONE, UNNORMALISED, Alphabet, LocatedWords, split

_UNSPACED_SCRIPT = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\u30fc\uff70]"
)


def _classify(character: str) -> tuple[int, str]:
    category = unicodedata.category(character)[0]
    # Variation selectors count as marks, but only choose how an emoji is drawn.
    if category not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return SEPARATES, " "
    flags = STANDS_ALONE if _UNSPACED_SCRIPT.match(character) else JOINS
    is_jamo = "\u1100" <= character <= "\u11ff"
    if category == "M" or is_jamo or not unicodedata.is_normalized("NFC", character):
        flags |= UNNORMALISED
    # A capital sigma has two lower-case forms.
    return flags, character.lower()[0].replace("ς", "σ")


_LETTERS_AND_DIGITS = Alphabet(_classify)


def words(texts: Sequence[str]) -> LocatedWords:
    """Runs of letters, marks and digits, in NFC. In scripts without spaces each character is a word."""
    found = split(texts, _LETTERS_AND_DIGITS)
    if found.flags_seen & UNNORMALISED:
        return split([unicodedata.normalize("NFC", text) for text in texts], _LETTERS_AND_DIGITS)
    return found
