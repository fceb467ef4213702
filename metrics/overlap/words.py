"""Lower-cased words in any script. On ASCII text they are rouge-score's tokens."""

import unicodedata
from collections.abc import Sequence

import regex

from metrics.overlap.tokens import JOINS, SEPARATES, STANDS_ALONE, UNNORMALISED, Alphabet, LocatedWords, split

# The last two are the Japanese marks of a long vowel, which Unicode gives to no script.
_UNSPACED_SCRIPT = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\u30fc\uff70]"
)


def _classify(character: str) -> tuple[int, str]:
    """The character's flags in an Alphabet, and its lower-case form."""
    category = unicodedata.category(character)[0]
    is_letter_mark_or_number = category in "LMN"
    # These count as marks, but only choose how an emoji is drawn.
    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    if not is_letter_mark_or_number or is_variation_selector:
        return SEPARATES, " "
    flags = STANDS_ALONE if _UNSPACED_SCRIPT.match(character) else JOINS
    # NFC can merge a mark into the letter before it, and Korean jamo into a syllable.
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
