"""The interface of a kind of training."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar, cast

from evalhub.common.figures import shown
from generators.time_control.collection import ItemTask
from generators.time_control.records import ProbeResult
from generators.training.reports import Curves, Quality
from metrics.base import Options, parse_options
from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import training_of

OptionsT = TypeVar("OptionsT", bound=Options)
ExampleT = TypeVar("ExampleT")
# It takes the share of the work that is done, and the name of the step.
Progress = Callable[[float, str], None]


class Report(TypedDict):
    """What a training found. It is JSON, which the model's config.json holds too."""

    kind: str
    # Without those that name models, which may be paths.
    options: dict[str, Any]
    # How many fell to train, validation and held_out, and perhaps how many were too_short.
    examples: dict[str, int]
    held_out: Quality
    # After each epoch.
    validation: NotRequired[list[Quality]]
    # The name and revision of the model that it started from; or of several, by option.
    base: NotRequired[str]
    models: NotRequired[dict[str, str]]
    classes: NotRequired[list[str]]
    # By the distance between the two sentences.
    order_probe: NotRequired[dict[str, ProbeResult]]
    curves: NotRequired[Curves]


@dataclass(frozen=True)
class Observer:
    """What follows a training as it goes."""

    on_progress: Progress
    # Only kinds that keep loss curves call it.
    on_curves: Callable[[Curves], object] | None = None


@dataclass(frozen=True)
class ModelOption:
    """What web users may give an option that names a model, besides its default and the operator's models."""

    # Defaults of a preset or of a generator, which everyone may run anyway.
    defaults: Sequence[str] = ()
    # The benchmark's own models of these kinds.
    own_kinds: Sequence[str] = ()


@dataclass(frozen=True)
class Use:
    """A metric or a generator that takes a trained model."""

    role: Literal["metric", "generator"]
    name: str
    # The option that takes the model.
    option: str
    # What else must be set, or is a good start.
    settings: Mapping[str, str] = field(default_factory=dict)

    def settings_for(self, model: str) -> dict[str, str]:
        """All of them, with the model in its place."""
        return {self.option: model, **self.settings}


class Figure(NamedTuple):
    """A line on a model's page."""

    title: str
    text: str
    # Such as an interval.
    note: str = ""


class OptionGroup(NamedTuple):
    """Options that the page folds away together."""

    title: str
    options: Sequence[str]


_TITLES = {
    "accuracy": "Accuracy",
    "commonest_class": "Share of the commonest class",
    "spearman": "Spearman correlation",
    "pearson": "Pearson correlation",
    "prefix_loss": "Cross-entropy",
    "perplexity": "Perplexity",
}


def figures_of(quality: Quality) -> list[Figure]:
    """The figures of one part of the examples, as a page shows them."""
    return [Figure(_TITLES.get(name, name), shown(value, 3)) for name, value in quality.items()]


class TrainingKind(ABC, Generic[OptionsT, ExampleT]):
    """All that differs between kinds of training. The page, the endpoint, the command and the reference derive from it.

    A subclass sets the attributes that have no default, and writes `read`, `train` and `uses`.
    """

    # As `evalhub train` and the API take it.
    name: str
    title: str
    # One sentence, which says what the training does.
    summary: str
    file_help: str
    options_type: type[OptionsT]
    # A dataclass. A job keeps its examples in the database, as their fields.
    example_type: type[ExampleT]
    # What the page calls the examples.
    examples_title = "Texts"

    # Options

    # Every option that names a model.
    model_options: Mapping[str, ModelOption] = {"model": ModelOption()}
    # The page shows these at once, and folds the others away.
    main_options: Sequence[str] = ("model",)

    def parse(self, settings: Mapping[str, Any]) -> OptionsT:
        """From a user's raw settings."""
        return parse_options(self.options_type, settings, self.name)

    def models(self, options: OptionsT) -> dict[str, str]:
        """By option, the models that a training with these options loads."""
        return {option: getattr(options, option) for option in self.model_options if getattr(options, option)}

    def default_text(self, option: str) -> str:
        """What holds if the option is left empty, in words. It is empty if nothing does."""
        declared = self.options_type.model_fields[option]
        if declared.is_required() or declared.default is None:
            return ""
        return str(declared.default)

    def option_groups(self) -> list[OptionGroup]:
        """Those that are not among `main_options`."""
        others = [option for option in self.options_type.model_fields if option not in self.main_options]
        return [OptionGroup("More options", others)]

    # Checking and training

    @abstractmethod
    def read(self, file: Path, options: OptionsT) -> list[ExampleT]:
        """The file's examples. It refuses those that no model could learn from."""

    def check_model(self, option: str, checkpoint: Checkpoint) -> None:
        """Refuse a model that cannot serve for this option, without loading it."""

    @abstractmethod
    def train(self, examples: Sequence[ExampleT], out: Path, options: OptionsT, observer: Observer) -> Report:
        """Write the model's folder, whole or not at all."""

    # The trained model

    def report_of(self, model: Checkpoint) -> Report:
        """What a benchmark keeps beside the model's files."""
        return cast(Report, dict(training_of(model)["report"]))

    def figures(self, report: Report) -> list[Figure]:
        """How well the model does on the held-out examples."""
        return figures_of(report["held_out"])

    @abstractmethod
    def uses(self, report: Report, options: OptionsT) -> list[Use]:
        """What this model can serve. The usual use comes first."""

    # The generation tasks for which the held-out examples make a benchmark's items.
    item_tasks: Sequence[ItemTask] = ()

    def held_out_items(self, examples: Sequence[ExampleT], share: float, task: ItemTask) -> list[dict[str, str]]:
        """For one of `item_tasks`. `share` is the training's option held_out."""
        raise InputError("Only a model that was trained on documents has held-out items.")
