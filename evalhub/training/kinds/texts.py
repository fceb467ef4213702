"""Reading and checking the examples of the kinds that learn from short texts."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalhub.readers.labelled import read_labelled, read_texts
from generators.training.options import LabelOptions, TextOptions, TrainingOptions
from generators.training.splits import split
from metrics.neural.spacing import normal_spacing

TEXTS_HELP = "One text a line, or a table with text."
LABELLED_HELP = "A table with text, and a label or score."


@dataclass(frozen=True)
class Text:
    """A text to learn from."""

    text: str
    # A class is a string, and a score a number.
    label: str | float | None = None


def read_unlabelled(file: Path, options: TextOptions) -> list[Text]:
    """Empty texts are left out."""
    return [Text(text) for text in read_texts(file, options.text_column)]


def read_with_labels(file: Path, options: LabelOptions, *, as_classes: bool | None) -> list[Text]:
    """With `split_at`, scores become two classes. Otherwise `as_classes` decides, or if it is None the labels do."""
    if options.split_at is None:
        texts, labels = read_labelled(file, options.text_column, options.label_column, as_classes=as_classes)
        return [Text(text, labels[row]) for row, text in enumerate(texts)]
    texts, scores = read_labelled(file, options.text_column, options.label_column, as_classes=False)
    low, high = (name.strip() for name in options.class_names.split(","))
    return [Text(text, high if float(scores[row]) > options.split_at else low) for row, text in enumerate(texts)]


def texts_of(examples: Sequence[Text]) -> list[str]:
    """Without their labels."""
    return [example.text for example in examples]


def labels_of(examples: Sequence[Text]) -> list[Any]:
    """All are classes, or all are scores. Texts with no labels give an empty list."""
    return [example.label for example in examples if example.label is not None]


def check_enough(texts: Sequence[str], options: TrainingOptions) -> None:
    """Refuse texts that are too few to be divided as training will divide them."""
    split([normal_spacing(text) for text in texts], options.held_out, random.Random(options.seed))
