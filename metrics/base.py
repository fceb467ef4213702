"""What every metric is: one class with one typed options object.

Example:
    >>> from metrics import Corpus, Metric, Options, score_systems
    >>> class EndingOptions(Options):
    ...     mark: str = "?"
    ...     '''The punctuation mark to look for.'''
    >>> class Ending(Metric[EndingOptions]):
    ...     '''The percentage of outputs that end with a given mark.'''
    ...     name = title = "ending"
    ...     options_type = EndingOptions
    ...     needs = None
    ...     def statistics(self, batch):
    ...         hits = [text.endswith(self.options.mark) for text in batch.outputs]
    ...         return 100.0 * np.reshape(hits, (batch.runs, batch.items, 1))
    >>> corpus = Corpus([[], []])
    >>> metric = Ending(EndingOptions(mark="!"), corpus.facts)
    >>> scores = score_systems([metric], corpus, {"mine": [["Hello!", "Hello."]]})["mine"]["ending"]
    >>> scores.value, scores.signature
    (50.0, 'ending|mark:!|v:1')
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from metrics.arrays import Flags, Floats, Ints
from metrics.batch import Batch, Remarks, Run
from metrics.corpus import VARYING_REFERENCE_COUNT, Corpus, CorpusFacts
from metrics.errors import InputError


class Options(BaseModel):
    """A typed, frozen set of options, which refuses unknown names.

    A subclass declares each option as a field with a default. The docstring under a field is its help in forms,
    the API and the reference.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, use_attribute_docstrings=True)


# What an item must have for a metric to score it.
Need = Literal["references", "keywords", "sources"] | None
OptionsT = TypeVar("OptionsT", bound=Options)


def parse_options(kind: type[OptionsT], values: Mapping[str, Any], owner: str) -> OptionsT:
    """Check a user's raw values. The first problem becomes an InputError that names it as `owner.option`."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        option = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            known = ", ".join(kind.model_fields) or "none"
            raise InputError(f"{owner} has no option {option!r}. Its options: {known}.") from None
        if problem["type"] == "missing":
            raise InputError(f"{owner}.{option} must be set.") from None
        raise InputError(f"{owner}.{option} cannot be {problem['input']!r}. {problem['msg']}.") from None


@dataclass(frozen=True)
class Scores:
    """One system under one metric. NaN marks what is missing or undefined.

    Attributes:
        value: The score of the whole corpus.
        signature: Everything that decides the score. Scores with equal signatures are comparable.
        per_item: Each item's score, averaged over the system's samples.
        statistics: The [item, width] statistics that the scores come from, averaged likewise.
        spread: The standard deviation of the samples' own scores, if there are several.
        remarks: Flags and explanations, by item.

    Example:
        >>> from metrics import score
        >>> scores = score({"mine": ["a cat", None]}, ["a cat", "a dog"], ["rouge1"])["mine"]["rouge1"]
        >>> scores.value, scores.per_item.tolist(), scores.count
        (100.0, [100.0, nan], 1)
    """

    value: float
    signature: str
    per_item: Floats
    statistics: Floats
    spread: float | None
    remarks: Remarks = field(default_factory=Remarks)

    @property
    def count(self) -> int:
        """How many items were scored."""
        return int((~np.isnan(self.statistics[:, 0])).sum())


class Metric(ABC, Generic[OptionsT]):
    """A metric turns each output into a row of statistics, and any mean of such rows into a score.

    Keeping the two apart lets reports resample and slice items without scoring again.

    A subclass sets `name` and `title`, and defines `statistics`. The docstring of `metrics.base` has an example.

    Args:
        options: An instance of the class's `options_type`.
        facts: What is known of the corpus, such as its language.
    """

    # What commands and signatures call it.
    name: ClassVar[str]
    # What a table's header calls it.
    title: ClassVar[str]
    options_type: ClassVar[type[Options]] = Options
    # Raise this when results change, and only then: it is part of the signature.
    version: ClassVar[int] = 1
    # None where neither direction is better, as for length.
    higher_is_better: ClassVar[bool | None] = True
    # Not a ClassVar, because options may change it.
    needs: Need = "references"
    # The packages whose versions are recorded beside the signature.
    libraries: ClassVar[tuple[str, ...]] = ()
    # How many decimals a table shows.
    decimals: ClassVar[int] = 2
    # No score lies above it, and so no interval.
    highest: ClassVar[float] = np.inf
    # True where an item's statistics depend on the other items, so that a batch must hold them all.
    whole_corpus: ClassVar[bool] = False
    # Bounds a batch's memory and the time between reports of progress.
    batch_characters: ClassVar[int] = 2_000_000
    # Such a metric is slow, uses the cores by itself, and has a queue of its own.
    uses_models: ClassVar[bool] = False

    def __init__(self, options: OptionsT, facts: CorpusFacts) -> None:
        self.options = options
        self.facts = facts
        # What `prepare` resolved, such as a model's revision. A later run that is given these resolves the same.
        self.pins: dict[str, Any] = {}

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        """Called before scoring, for what needs the whole corpus, another system or a model hub.

        Args:
            corpus: All the items, whichever of them are then scored.
            outputs_of: Gives the outputs of a system's first sample, by the system's name.
        """

    def named_models(self) -> list[str]:
        """The local models that the options ask for, which an operator must have allowed."""
        return []

    def usage(self) -> str:
        """What the scoring has cost, if that is worth saying."""
        return ""

    @property
    def reveals_references(self) -> bool:
        """Whether a score or its explanation could give hidden references away."""
        return self.needs == "references"

    @abstractmethod
    def statistics(self, batch: Batch) -> Ints | Floats:
        """Each output's sufficient statistics. For most metrics that is one number, the output's score.

        Args:
            batch: Some items, with their references and every run's outputs.

        Returns:
            An array [run, item, width], with NaN across the width where the score is undefined.
        """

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
        """[run, item]: the outputs that exist, and whose item has the text that they are compared with."""
        if self.needs == "sources":
            return batch.present_where([bool(source.strip()) for source in batch.sources])
        if self.needs == "references":
            return batch.present & batch.referenced
        return batch.present

    def result_version(self) -> int:
        """`version`, or a later one where results have changed only under these options or models."""
        return self.version

    @property
    def signature(self) -> str:
        """The name and everything that decides the result, in the style of sacrebleu's signatures."""
        settings = self.settings()
        if self.needs == "references":
            count = self.facts.reference_count
            nrefs = "var" if count == VARYING_REFERENCE_COUNT else count
            settings = {"nrefs": nrefs, **settings, "refs": self.facts.reference_digest}
        settings = {**settings, "v": self.result_version()}
        parts = [f"{key}:{_signature_value(value)}" for key, value in settings.items()]
        return "|".join([self.name, *parts])

    def library_versions(self) -> dict[str, str]:
        """The installed version of each of `libraries`."""
        return {library: version(library) for library in self.libraries}


def _signature_value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value}"
