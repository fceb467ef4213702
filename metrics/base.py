"""What every metric is: one class with one typed options object."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from metrics.arrays import Flags, Floats, Ints
from metrics.batch import Batch
from metrics.corpus import CorpusFacts


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, use_attribute_docstrings=True)


OptionsT = TypeVar("OptionsT", bound=Options)


@dataclass(frozen=True)
class Scores:
    """One system under one metric. NaN marks what is missing or undefined."""

    value: float
    signature: str
    # Both are averaged over the system's samples.
    per_item: Floats
    statistics: Floats
    # The standard deviation of the samples' own scores, if there are several.
    spread: float | None

    @property
    def count(self) -> int:
        """How many items were scored."""
        return int((~np.isnan(self.statistics[:, 0])).sum())


def ratio(numerator: Ints | Floats, denominator: Ints | Floats) -> Floats:
    """The quotient, with 0 where the denominator is 0."""
    return np.true_divide(numerator, np.where(denominator == 0, np.inf, denominator))


class Metric(ABC, Generic[OptionsT]):
    """A metric turns each output into a row of statistics, and any mean of such rows into a score.

    Keeping the two apart lets reports resample and slice items without scoring again.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    options_type: ClassVar[type[Options]] = Options
    # Raise this when results change, and only then: it is part of the signature.
    version: ClassVar[int] = 1
    higher_is_better: ClassVar[bool | None] = True
    needs: ClassVar[Literal["references", "keywords"] | None] = "references"
    libraries: ClassVar[tuple[str, ...]] = ()
    decimals: ClassVar[int] = 2
    # True where an item's statistics depend on the other items, so that a batch must hold them all.
    whole_corpus: ClassVar[bool] = False
    # Bounds a batch's memory and the time between reports of progress.
    batch_characters: ClassVar[int] = 2_000_000

    def __init__(self, options: OptionsT, facts: CorpusFacts) -> None:
        self.options = options
        self.facts = facts

    @abstractmethod
    def statistics(self, batch: Batch) -> Ints | Floats:
        """[run, item, width], with NaN across the width where the score is undefined."""

    def item_values(self, statistics: Floats) -> Floats:
        """The scores of [..., width] statistics, each of one output."""
        return statistics[..., 0]

    def aggregate(self, means: Floats, items: Ints | int) -> Floats:
        """The scores of [..., width] statistics, each the mean over that many items."""
        return self.item_values(means)

    def corpus_value(self, statistics: Floats) -> float:
        """The score of [item, width] statistics, none of them missing."""
        return float(self.aggregate(statistics.mean(axis=0), len(statistics)))

    def settings(self) -> dict[str, Any]:
        """Everything besides the references that decides the result."""
        return self.options.model_dump()

    def scorable(self, batch: Batch) -> Flags:
        return batch.present & batch.referenced if self.needs == "references" else batch.present

    @property
    def signature(self) -> str:
        parts = self.settings()
        if self.needs == "references":
            count = self.facts.reference_count
            parts = {"nrefs": "var" if count < 0 else count, **parts, "refs": self.facts.reference_digest}
        spelled = {key: ("no", "yes")[value] if isinstance(value, bool) else value for key, value in parts.items()}
        return "|".join([self.name, *(f"{key}:{value}" for key, value in spelled.items()), f"v:{self.version}"])

    def library_versions(self) -> dict[str, str]:
        return {library: version(library) for library in self.libraries}
