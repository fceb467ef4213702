"""`evalhub train`: from a user's file to each kind of helper model."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from evalhub.common.wording import listed
from evalhub.readers.items import read_items
from evalhub.readers.labelled import read_labelled, read_texts
from evalhub.readers.long_texts import read_long_texts
from generators.time_control import options as long_texts
from generators.training import options as kinds
from metrics.base import Options, parse_options
from metrics.errors import InputError

Progress = Callable[[float, str], None]
Report = dict[str, Any]


def _labelled(file: Path, options: kinds.LabelOptions, as_classes: bool | None) -> tuple[list[str], list[Any]]:
    as_classes = as_classes if options.split_at is None else False
    texts, labels = read_labelled(file, options.text_column, options.label_column, as_classes=as_classes)
    if options.split_at is None:
        return texts, labels
    names = [name.strip() for name in options.class_names.split(",")]
    return texts, [names[float(value) > options.split_at] for value in labels]


def _classifier(file: Path, out: Path, options: kinds.ClassifierOptions, progress: Progress) -> Report:
    from generators.training.classifier import train

    return train(*_labelled(file, options, options.classes), out, options, progress)


def _discriminator(file: Path, out: Path, options: kinds.DiscriminatorOptions, progress: Progress) -> Report:
    from generators.training.discriminator import train

    texts, labels = (read_texts(file, options.text_column), []) if options.words else _labelled(file, options, None)
    return train(texts, labels, out, options, progress)


def _reverse(file: Path, out: Path, options: kinds.ReverseOptions, progress: Progress) -> Report:
    from generators.training.language_models import train_reverse

    return train_reverse(read_texts(file, options.text_column), out, options, progress)


def _paraphraser(file: Path, out: Path, options: kinds.ParaphraserOptions, progress: Progress) -> Report:
    from generators.training.paraphrasers import train_paraphraser

    items = read_items(file)
    rows = zip(items.sources, items.references.texts, strict=True)
    if not (pairs := [(source, text) for source, texts in rows for text in texts if source and text]):
        raise InputError(f"{file.name} has no pairs. It needs the columns source and reference.")
    return train_paraphraser(pairs, out, options, progress)


def _inverse(file: Path, out: Path, options: kinds.InverseOptions, progress: Progress) -> Report:
    from generators.training.paraphrasers import train_inverse

    if not options.label:
        if options.split_at is not None or options.label_column:
            raise InputError("Set label to the class whose style should be learned.")
        return train_inverse(read_texts(file, options.text_column), out, options, progress)
    texts, labels = _labelled(file, options, True)
    if options.label not in labels:
        raise InputError(f"No text has the label {options.label!r}. The labels are {listed(sorted(set(labels)))}.")
    chosen = [text for text, label in zip(texts, labels, strict=True) if label == options.label]
    return train_inverse(chosen, out, options, progress)


def _long_texts(kind: str, file: Path, out: Path, options: long_texts.DecoderOptions, progress: Progress) -> Report:
    documents = read_long_texts(file)
    from generators.time_control.training import train

    return train(kind, documents, out, options, progress)


class Kind(NamedTuple):
    options_type: type[Options]
    train: Callable[[Path, Path, Any, Progress], Report]


KINDS = {
    "classifier": Kind(kinds.ClassifierOptions, _classifier),
    "discriminator": Kind(kinds.DiscriminatorOptions, _discriminator),
    "reverse-lm": Kind(kinds.ReverseOptions, _reverse),
    "paraphraser": Kind(kinds.ParaphraserOptions, _paraphraser),
    "inverse-paraphraser": Kind(kinds.InverseOptions, _inverse),
    **{kind: Kind(options, partial(_long_texts, kind)) for kind, options in long_texts.KINDS.items()},
}


def train(kind: str, file: Path, out: Path, settings: Mapping[str, Any], progress: Progress) -> Report:
    return KINDS[kind].train(file, out, parse_options(KINDS[kind].options_type, settings, kind), progress)
