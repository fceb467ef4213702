"""A text in words and gaps, for marking errors and differences. Unlike the metrics' tokens, they leave nothing out."""

from itertools import chain, pairwise

import regex

# Scripts without spaces are marked by character. \X keeps an accent or a joined emoji in one piece.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTER = rf"(?:(?!{_UNSPACED})(?=[\p{{L}}\p{{N}}])\X)"
# Letters with apostrophes between them, or else any one character that is no space.
_WORD = regex.compile(rf"{_LETTER}+(?:['’]{_LETTER}+)*|(?!\s)\X")


def word_spans(text: str) -> list[tuple[int, int]]:
    """Each word's start and end, in code points."""
    return [match.span() for match in _WORD.finditer(text)]


def pieces(text: str) -> list[str]:
    """Gaps and words in turn, starting and ending with a gap. The browser counts words, and never characters."""
    cuts = [0, *chain.from_iterable(word_spans(text)), len(text)]
    return [text[start:stop] for start, stop in pairwise(cuts)]
