"""Texts to train on, with labels or without."""

from pathlib import Path

from . import cells
from .formats import read_table
from .names import names
from .numbers import holds_numbers, numbers
from .schemas import SUMMARY_WORDS, labelled_schema, texts_schema
from .uploads import Budget, open_one_file


def read_texts(file: Path, text_column: str = "") -> list[str]:
    """The texts that are not blank, from `text_column` or a column with a usual name."""
    table = read_table(open_one_file(file, Budget()), texts_schema(text_column))
    return [text for text in cells.texts(table, table.column("text"), optional=True) if text.strip()]


def read_labelled(
    file: Path, text_column: str = "", label_column: str = "", *, as_classes: bool | None = None
) -> tuple[list[str], list[str] | list[float]]:
    """Labels are numbers if they can be and there are more than two, unless `as_classes` says otherwise."""
    table = read_table(open_one_file(file, Budget()), labelled_schema(text_column, label_column))
    texts = cells.texts(table, table.column("text"))
    column = table.column("label")
    if as_classes is None:
        as_classes = not holds_numbers(table, column) or len(set(map(str, table.cells(column)))) <= 2
    if as_classes:
        return texts, names(table, "label")
    (values,) = numbers(table, [column])
    if texts[-1].strip().casefold() in SUMMARY_WORDS:
        raise table.refusal(len(texts) - 1, "this row looks like a summary, not an example. Remove it.")
    if None in values:
        raise table.refusal(values.index(None), "the label is empty. Fill it in, or remove the row.")
    return texts, [value for value in values if value is not None]
