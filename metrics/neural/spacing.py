"""Undoes tokenisation, so that a classifier cannot learn which part of its data was tokenised."""

import re

_RULES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\s+", " "),
        (r"``|''|[“”]", '"'),
        (r"[`’‘]", "'"),
        (r'" ?([^"]*?) ?"', r'"\1"'),
        (r" (n't|'(?:s|d|m|re|ve|ll))\b", r"\1"),
        (r"\b(gon|wan) na\b", r"\1na"),
        (r" ([.,;:!?%)\]])", r"\1"),
        (r"([(\[$]) ", r"\1"),
    ]
]


def normal_spacing(text: str) -> str:
    """The text with plain quotes, and spaced as people type.

    Example:
        >>> normal_spacing("I did n't know ( really ) .")
        "I didn't know (really)."
    """
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text.strip()
