"""Which document each item belongs to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metrics.arrays import Ints

from .schemas import plain_name

_DOCUMENT_FIELDS = ("docid", "documentid", "docname", "doc", "document")


def usual_document_field(names: Sequence[str]) -> str:
    """The one of these fields whose name says that it holds the items' documents, or ""."""
    for usual in _DOCUMENT_FIELDS:
        for name in names:
            if plain_name(name) == usual:
                return name
    return ""


def number_documents(values: Sequence[Any]) -> Ints | None:
    """Each item's document, numbered. None where that would make no difference, or leave nothing to resample."""
    numbers: dict[str | int, int] = {}
    documents = []
    for position, name in enumerate(values):
        # An item without a document is one of its own.
        key = position if name in (None, "") else str(name)
        documents.append(numbers.setdefault(key, len(numbers)))
    return np.array(documents) if 1 < len(numbers) < len(documents) else None
