"""The kinds that learn to tell labels from texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from evalhub.training.kinds.base import Figure, ModelOption, Observer, OptionsT, Report, TrainingKind, Use
from evalhub.training.kinds.language_models import InverseParaphraser, Paraphraser, check_writes_text
from evalhub.training.kinds.texts import (
    LABELLED_HELP,
    Text,
    check_enough,
    labels_of,
    read_unlabelled,
    read_with_labels,
    texts_of,
)
from generators.tasks import CHAT_MODEL, GPT2
from generators.training.examples import classes_of
from generators.training.options import ClassifierOptions, DiscriminatorOptions
from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of

# The generator that the model is to guide.
_VOCABULARY = ModelOption(defaults=(GPT2, CHAT_MODEL), own_kinds=(Paraphraser.name, InverseParaphraser.name))


def _label_setting(report: Report, option: str) -> dict[str, str]:
    """Any class will do for an example. A regressor has none, nor has a discriminator of words."""
    classes = report.get("classes")
    return {option: classes[0]} if classes else {}


class _LabelKind(TrainingKind[OptionsT, Text]):
    file_help = LABELLED_HELP
    example_type = Text

    def report_of(self, model: Checkpoint) -> Report:
        report = super().report_of(model)
        if report["kind"] != "regressor":
            report["classes"] = sorted(config_of(model)["id2label"].values())
        return report


class Classifier(_LabelKind[ClassifierOptions]):
    """An encoder that scores an attribute of a text, such as its formality."""

    name = "classifier"
    title = "Classifier"
    summary = "Fine-tune a classifier, or a regressor if the labels are numbers."
    options_type = ClassifierOptions
    model_options = {"model": ModelOption(), "vocabulary": _VOCABULARY}
    main_options = ("model", "vocabulary", "text_column", "label_column")

    def read(self, file: Path, options: ClassifierOptions) -> list[Text]:
        examples = read_with_labels(file, options, as_classes=options.classes)
        # It refuses too few labels, and too many classes.
        classes_of(labels_of(examples))
        check_enough(texts_of(examples), options)
        return examples

    def train(self, examples: Sequence[Text], out: Path, options: ClassifierOptions, observer: Observer) -> Report:
        from generators.training.classifier import train

        return cast(Report, train(texts_of(examples), labels_of(examples), out, options, observer.on_progress))

    def uses(self, report: Report, options: ClassifierOptions) -> list[Use]:
        column = Use("metric", "classifier", "model", _label_setting(report, "label"))
        if report["kind"] == "regressor":
            return [column]
        settings = {"task": "style", **_label_setting(report, "classifier.label")}
        # Gradients need a classifier that reads the generator's tokens.
        if options.vocabulary:
            return [column, Use("generator", "mucoco", "classifier.model", settings | {"model": options.vocabulary})]
        return [column, Use("generator", "mix-and-match", "classifier.model", settings)]


class Discriminator(_LabelKind[DiscriminatorOptions]):
    """It predicts from the start of a text what the whole will be like (Yang and Klein 2021)."""

    name = "discriminator"
    title = "Discriminator"
    summary = "Train FUDGE's prefix discriminator."
    options_type = DiscriminatorOptions
    model_options = {"vocabulary": _VOCABULARY}
    main_options = ("vocabulary", "words", "text_column", "label_column")

    def read(self, file: Path, options: DiscriminatorOptions) -> list[Text]:
        if options.words:
            examples = read_unlabelled(file, options)
        else:
            examples = read_with_labels(file, options, as_classes=None)
            if not classes_of(labels_of(examples)):
                raise InputError("The labels are numbers, and a discriminator needs classes. Set split_at to make two.")
        check_enough(texts_of(examples), options)
        return examples

    def check_model(self, option: str, checkpoint: Checkpoint) -> None:
        check_writes_text(checkpoint)

    def train(self, examples: Sequence[Text], out: Path, options: DiscriminatorOptions, observer: Observer) -> Report:
        from generators.training.discriminator import train

        return cast(Report, train(texts_of(examples), labels_of(examples), out, options, observer.on_progress))

    def figures(self, report: Report) -> list[Figure]:
        return [figure._replace(note="over all prefixes") for figure in super().figures(report)]

    def uses(self, report: Report, options: DiscriminatorOptions) -> list[Use]:
        settings = {"model": options.vocabulary, **_label_setting(report, "label")}
        if options.words:
            settings["task"] = "keywords"
        return [Use("generator", "fudge", "discriminator_model", settings)]
