"""What the model-based metrics share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from metrics.arrays import Floats
from metrics.base import Metric, Options
from metrics.batch import Batch, Run
from metrics.corpus import Corpus, CorpusFacts
from metrics.errors import InputError
from metrics.language import looks_english
from metrics.neural.checkpoints import Checkpoint, resolve
from metrics.neural.revisions import is_read_differently

# It goes into a signature, so it holds no bar and no control character.
ModelName = Annotated[str, Field(max_length=500, pattern=r"^[^\x00-\x1f|]*$")]
Against = Literal["references", "sources"]
# The outputs' language is guessed only from more characters than this.
_ENOUGH_TO_TELL = 300
_SHOWN_REVISION_LENGTH = 12


class DefaultModels(NamedTuple):
    """The models that an option means where it is left empty."""

    english: str
    # None where no default suits other languages.
    other: str | None = None


# For a metric that needs the user's model, or has its own `default_model`.
NO_DEFAULT = DefaultModels(english="")


class ModelOptions(Options):
    """The options of every metric that runs a model."""

    model: ModelName = ""
    """The model's name on huggingface.co, or its folder. If it is empty, the default for the language is used."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """The type of the model's numbers. 16 bits are faster on hardware made for them, but move about the third digit."""


ModelOptionsT = TypeVar("ModelOptionsT", bound=ModelOptions)


def language_of(corpus: Corpus) -> str:
    """The language that is given or implied by the script. Else "en" if the texts read as English, or "other"."""
    if corpus.facts.language:
        return corpus.facts.language
    texts = list(chain.from_iterable(corpus.references)) or corpus.sources
    return "en" if looks_english(texts) else "other"


class ModelMetric(Metric[ModelOptionsT]):
    """A metric that runs models. `prepare` resolves each to a checkpoint, and pins it as `name@revision`.

    Its module imports no torch, so the runtime is imported inside the methods that score.
    """

    options_type: ClassVar[type[Options]] = ModelOptions
    uses_models = True
    libraries: ClassVar[tuple[str, ...]] = ("torch", "transformers")
    decimals = 4
    batch_characters = 40_000
    # By each option that names a model.
    default_models: ClassVar[dict[str, DefaultModels]] = {}

    def default_model(self, option: str, language: str) -> str:
        """The model for that option where the user has named none."""
        defaults = self.default_models[option]
        name = defaults.english if language == "en" else defaults.other
        if not name:
            raise InputError(
                f"The default model of {self.name} is for English, and these texts do not seem to be. "
                f"Set {self.name}.{option} to a model for their language, or give the language en if it is that."
            )
        return name

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        self.language = language_of(corpus)
        self.checkpoints: dict[str, Checkpoint] = {}
        for option in self.default_models:
            name = getattr(self.options, option) or self.default_model(option, self.language)
            pinned_name, pinned_revision = self._pinned(option)
            revision = pinned_revision if pinned_name == name else None
            checkpoint = resolve(name, self.options.precision, revision)
            self.checkpoints[option] = checkpoint
            self.pins[option] = f"{checkpoint.name}@{checkpoint.revision}"
        self.pins.pop("version", None)
        if any(self.scores_differently(checkpoint) for checkpoint in self.checkpoints.values()):
            self.pins["version"] = 2

    def _pinned(self, option: str) -> tuple[str, str]:
        """The name and revision of that option's model. Both are empty until it has been resolved."""
        name, _, revision = self.pins.get(option, "").rpartition("@")
        return name, revision

    def scores_differently(self, checkpoint: Checkpoint) -> bool:
        """Whether this model's scores can differ from those of version 1."""
        return is_read_differently(checkpoint)

    def result_version(self) -> int:
        return max(self.version, int(self.pins.get("version", 1)))

    @property
    def checkpoint(self) -> Checkpoint:
        """What the option `model` was resolved to."""
        return self.checkpoints["model"]

    def named_models(self) -> list[str]:
        names = [getattr(self.options, option) for option in self.default_models]
        return [name for name in names if name]

    def settings(self) -> dict[str, Any]:
        settings = super().settings() | self.pins
        settings.pop("version", None)
        for option in self.default_models:
            name, revision = self._pinned(option)
            if name:
                settings[option] = f"{name}@{revision[:_SHOWN_REVISION_LENGTH]}"
            else:
                # Only a folder's last part, since a signature should not show the server's paths.
                asked_for = Path(settings[option] or "default").name
                settings[option] = f"{asked_for}@pending"
        return settings

    def outputs_to_score(self, batch: Batch) -> list[int]:
        """Indices into `batch.outputs`. Models are too slow to run on what the engine would discard."""
        self._check_guessed_language(batch)
        return np.flatnonzero(self.scorable(batch)).tolist()

    def _check_guessed_language(self, batch: Batch) -> None:
        """With no language and no references, only the sources spoke for English, and outputs may be translations."""
        if self.facts.language or self.facts.reference_count:
            return
        defaults = [
            option for option in self.default_models if option in self.pins and not getattr(self.options, option)
        ]
        if not defaults or self.language != "en":
            return
        characters = sum(len(text) for text in batch.outputs)
        if characters > _ENOUGH_TO_TELL and not looks_english(batch.outputs):
            raise InputError(
                f"The outputs do not seem to be English. Give their language, or set {self.name}.{defaults[0]}."
            )

    def as_statistics(
        self,
        batch: Batch,
        indices: Sequence[int],
        rows: ArrayLike,
        truncated: Sequence[bool] | None = None,
        width: int = 1,
    ) -> Floats:
        """[run, item, width], from a row for each of those outputs. Those that were truncated are flagged."""
        statistics = np.full((len(batch.outputs), width), np.nan)
        statistics[list(indices)] = np.reshape(rows, (-1, width))
        if truncated is not None:
            flagged = [index for index, is_truncated in zip(indices, truncated, strict=True) if is_truncated]
            batch.remarks[self].flags["truncated"].update(flagged)
        return statistics.reshape(batch.runs, batch.items, width)


class Compared(NamedTuple):
    """A model's value for each text or pair, and whether it read only a part of it."""

    values: Floats
    truncated: Sequence[bool]


class ComparingMetric(ModelMetric[ModelOptionsT]):
    """Compares each output with its source, or with the best of its references."""

    def __init__(self, options: ModelOptionsT, facts: CorpusFacts) -> None:
        super().__init__(options, facts)
        # Not every such metric has the option.
        self.needs = getattr(options, "against", self.needs)

    @abstractmethod
    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        """A value for each pair."""

    def targets(self, batch: Batch) -> Sequence[Sequence[str]]:
        """For each item, the texts that its outputs are compared with."""
        return batch.references if self.needs == "references" else [[source] for source in batch.sources]

    def statistics(self, batch: Batch) -> Floats:
        indices = self.outputs_to_score(batch)
        if not indices:
            return self.as_statistics(batch, indices, [])
        targets = self.targets(batch)
        pairs_by_output = []
        for index in indices:
            pairs_by_output.append([(batch.outputs[index], target) for target in targets[batch.item_of(index)]])

        distinct = list(dict.fromkeys(chain.from_iterable(pairs_by_output)))
        compared = self.compare([output for output, _ in distinct], [target for _, target in distinct])
        values = dict(zip(distinct, compared.values, strict=True))
        truncated = dict(zip(distinct, compared.truncated, strict=True))

        best = max if self.higher_is_better else min
        rows = [best(values[pair] for pair in pairs) for pairs in pairs_by_output]
        any_truncated = [any(truncated[pair] for pair in pairs) for pairs in pairs_by_output]
        return self.as_statistics(batch, indices, rows, any_truncated)
