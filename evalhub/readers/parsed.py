"""What the readers return: plain data, checked, and in the benchmark's item order."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Caution(str):
    """A note that the file may have been read otherwise than it was meant. It is shown as a warning."""

    __slots__ = ()


class KeyNote(str):
    """A note that rows were matched by another column than their id."""

    __slots__ = ()


@dataclass
class References:
    """Named sets of references, each with a text for every item."""

    set_names: list[str]
    # texts[item][set], with "" where an item lacks that reference.
    texts: list[list[str]]
    notes: list[str] = field(default_factory=list)


@dataclass
class Items:
    """A benchmark's items, as parallel lists."""

    ids: list[str]
    sources: list[str]
    references: References
    keywords: list[list[str]]
    # Every other column of each item, as JSON-ready values.
    fields: list[dict[str, Any]]
    # The outputs' language, where the file states it.
    language: str | None = None
    notes: list[str] = field(default_factory=list)
    # False where the items were only numbered.
    has_own_ids: bool = False


@dataclass
class SystemOutputs:
    """One system's texts, and the file that they came from."""

    name: str
    file: str
    # samples[name][item]. A system without a sample column has the one sample "". None: not covered.
    samples: dict[str, list[str | None]]
    # What the texts had that was never decoded, and the `TextChoice` that settled it. Empty for most systems.
    undecoded: str = ""
    text_choice: str = ""


@dataclass
class Outputs:
    """The systems of one upload, and notes on what was understood."""

    systems: list[SystemOutputs]
    notes: list[str] = field(default_factory=list)


class RatingRow(NamedTuple):
    """One rater's score of one output on one criterion. `position` is its item's, and `line` is the file's."""

    line: int
    position: int
    system: str
    sample: str | None
    rater: str
    criterion: str
    score: float
    # A copy of a rating of the same text from another system.
    shared: bool = False
    # The errors that the rater marked, as JSON. None where the file has none to give.
    spans: str | None = None


class ScoreRow(NamedTuple):
    """A metric's score of one output, or of a whole system."""

    line: int
    # None: a score of the whole system.
    position: int | None
    system: str
    metric: str
    score: float


@dataclass
class PoolFacts:
    """What a file says of its raters, criteria and systems."""

    # The reason for each excluded rater.
    exclusions: dict[str, str] = field(default_factory=dict)
    # By criterion.
    scales: dict[str, str] = field(default_factory=dict)
    lower_is_better: dict[str, bool] = field(default_factory=dict)
    standardised: bool = False
    # By a system's name in the file: the short digest of the outputs that were judged.
    digests: dict[str, str] = field(default_factory=dict)


@dataclass
class RatingRows:
    """The ratings of one file, notes on what was understood, and what it says beside them."""

    rows: list[RatingRow]
    notes: list[str] = field(default_factory=list)
    facts: PoolFacts = field(default_factory=PoolFacts)


@dataclass
class ScoreRows:
    """The scores of one file, and notes on what was understood."""

    rows: list[ScoreRow]
    notes: list[str] = field(default_factory=list)
