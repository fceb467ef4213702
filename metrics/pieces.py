"""A text in words and gaps, for marking errors and differences. Unlike the metrics' tokens, they leave nothing out."""

import regex

# Scripts without spaces are marked by character. \X keeps an accent or a joined emoji in one piece.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTER = rf"(?:(?!{_UNSPACED})(?=[\p{{L}}\p{{N}}])\X)"
_WORD = regex.compile(rf"{_LETTER}+(?:['’]{_LETTER}+)*|(?!\s)\X")


def word_spans(text: str) -> list[tuple[int, int]]:
    """Each word's start and end, in code points."""
    return [match.span() for match in _WORD.finditer(text)]


def pieces(text: str) -> list[str]:
    """Gaps and words in turn, starting and ending with a gap. The browser counts words, and never characters."""
    cuts = [0, *(cut for span in word_spans(text) for cut in span), len(text)]
    return [text[cuts[index] : cuts[index + 1]] for index in range(len(cuts) - 1)]
