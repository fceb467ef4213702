"""Files that are read whole, such as a campaign's design."""

from pathlib import Path

from .formats.text import decode_records
from .uploads import Budget, open_one_file


def read_document(file: Path) -> str:
    """The whole text of a file of settings."""
    return decode_records(open_one_file(file, Budget()))
