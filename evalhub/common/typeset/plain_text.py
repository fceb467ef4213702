"""What every format does to a text before it escapes it."""

import re

# Control codes, and the marks that turn the direction of whatever follows them.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """With a single space for each run of spaces, line breaks and control codes."""
    return " ".join(_CONTROL.sub(" ", text).split())
