"""An upload is read and checked into a Plan, which can be shown as a preview and then stored whole."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from evalhub.benchmarks.checks import cautions
from evalhub.benchmarks.models import Benchmark

PREVIEW_ROWS = 5
_EXCERPT_LENGTH = 160


@dataclass
class Plan:
    """What an upload would do. Its preview is the summary, a table of `header` and `rows`, notes and warnings."""

    summary: str
    # None where the upload would change nothing. It returns the benchmark that it changed.
    store: Callable[[], Benchmark] | None
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # It brings texts, which the metrics must then score.
    needs_scoring: bool = False
    # Otherwise, the keys of the columns that lack scores afterwards.
    columns_to_score: Sequence[int] = ()

    def __post_init__(self) -> None:
        self.warnings = [*cautions(self.notes), *self.warnings]
        self.notes = [note for note in self.notes if note not in self.warnings]

    @property
    def changes_anything(self) -> bool:
        """For templates, which would call `store` if they looked at it."""
        return self.store is not None

    @property
    def digest(self) -> str:
        """Of what the preview says would be done."""
        return hashlib.sha256(json.dumps([self.summary, self.rows, self.notes, self.warnings]).encode()).hexdigest()


def excerpt(text: str | None) -> str:
    """The text's start, on one line, for a preview's cell."""
    # Twice as much is taken, since runs of blanks shrink.
    words = (text or "")[: 2 * _EXCERPT_LENGTH].split()
    start = " ".join(words)
    if len(start) <= _EXCERPT_LENGTH:
        return start
    return start[: _EXCERPT_LENGTH - 1] + "…"
