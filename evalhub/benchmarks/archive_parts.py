"""What an archive holds of one kind of row."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model

# By the names of a model's fields.
Row = dict[str, Any]
# For each model, the new key of each old one.
Keys = dict[type[Model], dict[Any, Any]]


@dataclass(frozen=True)
class Part:
    """Foreign keys are carried over by themselves, so a part must come after those that it points to."""

    # The file's name. It is part of the format, as are the names of the model's fields.
    name: str
    model: type[Model]
    # The lookup from the model to its benchmark.
    path: str
    # Changes a row on its way out. The flag says whether raters' own ids may go along.
    leaving: Callable[[Row, bool], None] = lambda row, identified: None
    # Changes a row on its way in, as for keys that stand inside JSON.
    arriving: Callable[[Row, Keys], None] = lambda row, keys: None
    rows_at_once: int = 2000
    # What archives of an earlier version lack, with the values that they get.
    newer_fields: Row = field(default_factory=dict)


class ArchiveSource(ABC):
    """An extension with tables that go into every archive."""

    @abstractmethod
    def archive_parts(self) -> Sequence[Part]:
        """They come after the benchmark's own, and those of earlier extensions."""


def new_uuid(keys: Keys, model: type[Model], old: str) -> uuid.UUID:
    """The one that takes the place of `old`. An archive may be restored beside its original, so it keeps none."""
    replacements: dict[str, uuid.UUID] = keys.setdefault(model, {})
    return replacements.setdefault(old, uuid.uuid4())
