"""The kinds that learn to write short texts: COLD's right-to-left model, and STRAP's two paraphrasers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from evalhub.common.wording import counted, listed
from evalhub.readers.items import read_items
from evalhub.training.kinds.base import ModelOption, Observer, Report, TrainingKind, Use
from evalhub.training.kinds.texts import (
    TEXTS_HELP,
    Text,
    check_enough,
    labels_of,
    read_unlabelled,
    read_with_labels,
    texts_of,
)
from generators.helpers import is_masked
from generators.training.examples import differ_enough
from generators.training.options import InverseOptions, ParaphraserOptions, ReverseOptions
from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of, kind_of


def check_writes_text(checkpoint: Checkpoint) -> None:
    """Refuse a masked model such as BERT."""
    if is_masked(checkpoint):
        raise InputError(f"The model {checkpoint.name!r} does not write text from left to right.")


def check_causal(checkpoint: Checkpoint) -> None:
    """Refuse a model that cannot continue a text."""
    check_writes_text(checkpoint)
    if config_of(checkpoint).get("is_encoder_decoder"):
        raise InputError(f"The model {checkpoint.name!r} is an encoder-decoder. This takes a causal one.")


class ReverseModel(TrainingKind[ReverseOptions, Text]):
    """It predicts the token before a text, for COLD's fluency in both directions (Qin et al. 2022)."""

    name = "reverse-lm"
    title = "Right-to-left model"
    summary = "Fine-tune a right-to-left language model."
    file_help = TEXTS_HELP
    options_type = ReverseOptions
    example_type = Text
    main_options = ("model", "text_column")

    def read(self, file: Path, options: ReverseOptions) -> list[Text]:
        examples = read_unlabelled(file, options)
        check_enough(texts_of(examples), options)
        return examples

    def check_model(self, option: str, checkpoint: Checkpoint) -> None:
        check_causal(checkpoint)

    def train(self, examples: Sequence[Text], out: Path, options: ReverseOptions, observer: Observer) -> Report:
        from generators.training.language_models import train_reverse

        return cast(Report, train_reverse(texts_of(examples), out, options, observer.on_progress))

    def uses(self, report: Report, options: ReverseOptions) -> list[Use]:
        # COLD refuses a reverse model that has no weight.
        return [Use("generator", "cold", "reverse_model", {"model": options.model, "right_to_left": "0.2"})]


@dataclass(frozen=True)
class Pair:
    """Two wordings of the same thing."""

    source: str
    paraphrase: str


class Paraphraser(TrainingKind[ParaphraserOptions, Pair]):
    """STRAP's first step, which washes a text's style out (Krishna, Wieting and Iyyer 2020)."""

    name = "paraphraser"
    title = "Paraphraser"
    summary = "Fine-tune STRAP's paraphraser."
    file_help = "A table with source and reference."
    options_type = ParaphraserOptions
    example_type = Pair
    examples_title = "Pairs"

    def read(self, file: Path, options: ParaphraserOptions) -> list[Pair]:
        items = read_items(file)
        pairs = []
        for source, references in zip(items.sources, items.references.texts, strict=True):
            pairs += [Pair(source, reference) for reference in references if source and reference]
        if not pairs:
            raise InputError(f"{file.name} has no pairs. It needs the columns source and reference.")
        kept = [pair for pair in pairs if differ_enough(pair.source, pair.paraphrase, options)]
        try:
            check_enough([pair.paraphrase for pair in kept], options)
        except InputError as error:
            if len(kept) == len(pairs):
                raise
            left_out = counted(len(pairs) - len(kept), "pair")
            raise InputError(f"{error} most_overlap, most_order and most_length_gap leave out {left_out}.") from None
        return kept

    def check_model(self, option: str, checkpoint: Checkpoint) -> None:
        check_writes_text(checkpoint)

    def train(self, examples: Sequence[Pair], out: Path, options: ParaphraserOptions, observer: Observer) -> Report:
        from generators.training.paraphrasers import train_paraphraser

        pairs = [(pair.source, pair.paraphrase) for pair in examples]
        return cast(Report, train_paraphraser(pairs, out, options, observer.on_progress))

    def uses(self, report: Report, options: ParaphraserOptions) -> list[Use]:
        return [Use("generator", "strap", "paraphrase_model")]


class InverseParaphraser(TrainingKind[InverseOptions, Text]):
    """STRAP's second step, which learns to undo a paraphraser and so puts one style back."""

    name = "inverse-paraphraser"
    title = "Inverse paraphraser"
    summary = "Fine-tune STRAP's model of one style."
    file_help = TEXTS_HELP
    options_type = InverseOptions
    example_type = Text
    model_options = {"model": ModelOption(), "paraphraser": ModelOption(own_kinds=(Paraphraser.name,))}
    main_options = ("paraphraser", "model", "text_column", "label")

    def read(self, file: Path, options: InverseOptions) -> list[Text]:
        if options.label:
            examples = _with_the_label(read_with_labels(file, options, as_classes=True), options.label)
        elif options.split_at is not None or options.label_column:
            raise InputError("Set label to the class whose style should be learned.")
        else:
            examples = read_unlabelled(file, options)
        check_enough(texts_of(examples), options)
        return examples

    def check_model(self, option: str, checkpoint: Checkpoint) -> None:
        if option == "paraphraser" and kind_of(checkpoint) != Paraphraser.name:
            raise InputError(f"The model {checkpoint.name!r} is no paraphraser. Train one first.")
        check_writes_text(checkpoint)

    def train(self, examples: Sequence[Text], out: Path, options: InverseOptions, observer: Observer) -> Report:
        from generators.training.paraphrasers import train_inverse

        return cast(Report, train_inverse(texts_of(examples), out, options, observer.on_progress))

    def uses(self, report: Report, options: InverseOptions) -> list[Use]:
        return [Use("generator", "strap", "model", {"paraphrase_model": options.paraphraser})]


def _with_the_label(examples: Sequence[Text], label: str) -> list[Text]:
    chosen = [example for example in examples if example.label == label]
    if not chosen:
        labels = sorted(set(labels_of(examples)))
        raise InputError(f"No text has the label {label!r}. The labels are {listed(labels)}.")
    return chosen
