"""The start of a file, by which a known format is told before the rest is read."""

from ..formats.text import peek
from ..uploads import Upload

# Room for the settings that a tool writes before its first result, or for a header with thousands of columns.
_OPENING_BYTES = 200_000


def opening(upload: Upload) -> str:
    """The start of a file as text, to tell its format by."""
    return peek(upload, _OPENING_BYTES)
