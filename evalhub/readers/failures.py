"""Rows whose generation failed, was refused or was cut off. They have no output, where an empty text is one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evalhub.common.controls import control

from . import cells
from .parsed import Caution
from .table import Table
from .wording import counted

# What mt-metrics-eval writes in place of a missing translation, also in plain text.
NO_TRANSLATION = "[No translation supplied]"
# The columns that hold the marks. A user who ignores the second takes cut-off texts as far as they got.
_FAILED = "failed_generation"
_CUT_OFF = "cut_off"
FAILURE_COLUMNS = (_FAILED, _CUT_OFF)


@dataclass(frozen=True)
class Failure:
    """Why a row has no output. `cause` completes "the generation ..."."""

    cause: str

    def __str__(self) -> str:
        return self.cause


FAILED = Failure("failed")
REFUSED = Failure("was refused")
CUT_OFF = Failure("was cut off")
_NO_TEXT = Failure("gave no text")
_NOT_SUPPLIED = Failure(f"is marked {NO_TRANSLATION}")


class Generation(NamedTuple):
    """What a tool's file says of one request: the text, if there is any, and what went wrong, if anything did."""

    text: Any
    failure: Failure | None = None


def add_generations(table: Table, column: str, generations: Sequence[Generation]) -> None:
    """Add a column of texts, with a mark on each row that has no output. `output_texts` acts on the marks."""
    marks = [_lasting_failure(generation) for generation in generations]
    # A text is withheld as well as marked, so that no mapping can turn a failure into an output.
    table.add_column(column, [None if mark else each.text for each, mark in zip(generations, marks, strict=True)])
    table.add_column(_FAILED, marks)
    table.add_column(_CUT_OFF, [CUT_OFF if each.failure == CUT_OFF else None for each in generations])


def _lasting_failure(generation: Generation) -> Failure | None:
    """One that stands even if the user takes cut-off texts."""
    if generation.failure not in (None, CUT_OFF):
        return generation.failure
    return _NO_TEXT if generation.text is None else None


def caution_if_cut_off_taken(table: Table, dropped_columns: Collection[str]) -> None:
    """Say how many texts are incomplete, before their marks go."""
    if _CUT_OFF in dropped_columns and (count := sum(cell == CUT_OFF for cell in table.cells(_CUT_OFF))):
        table.remarks.append(Caution(f"Took {counted(count, 'cut-off text')} as far as the generation got."))


def output_texts(table: Table, *, partial: bool) -> list[str | None]:
    """Each row's output. A failed generation is None in a partial upload, and refuses any other."""
    column = table.column("output")
    failures = _take_failures(table, column)
    if failures and (not partial or len(failures) == len(table.rows)):
        raise table.refusal(min(failures), _explanation(failures, len(table.rows)))
    for row in failures:
        table.rows[row][column] = ""
    texts: list[str | None] = [*cells.texts(table, column)]
    for row in failures:
        texts[row] = None
    for failure, count in Counter(failures.values()).items():
        table.remarks.append(Caution(f"Left out {counted(count, 'row')} whose generation {failure.cause}."))
    return texts


def _take_failures(table: Table, output_column: str) -> dict[int, Failure]:
    """By row. The marks leave the table, so that rows are not matched by them."""
    failures = {
        row: _NOT_SUPPLIED for row, record in enumerate(table.rows) if record.get(output_column) == NO_TRANSLATION
    }
    for column in FAILURE_COLUMNS:
        if column not in table.header:
            continue
        marks = {row: cell for row, cell in enumerate(table.cells(column)) if cell is not None}
        # A column of the user's own may have this name.
        if all(isinstance(mark, Failure) for mark in marks.values()):
            failures |= marks
            table.drop_columns([column])
    return failures


def _explanation(failures: dict[int, Failure], row_count: int) -> str:
    message = f"the generation {failures[min(failures)].cause}, so it is not an output."
    if len(failures) == row_count:
        message += " No row has one. Generate them again."
    else:
        partial = control("--partial", on_page='the option "Partial", if this upload has it')
        message += (
            f" That leaves {len(failures):,} of {counted(row_count, 'row')} without one. "
            f"Generate them again, or leave them out with {partial}."
        )
    if CUT_OFF in failures.values():
        on_page = f'the role "ignore" over the column {_CUT_OFF}'
        choice = control(f"--map ignore={_CUT_OFF}", on_page=on_page)
        message += f" To take cut-off texts as far as they got, use {choice}."
    return message
