"""A table whose cells are broken into lines here, so that its size is known before LaTeX sets it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalhub.common.typeset.latex_text import composed, escaped, pieces_of, width_of

# An interval, a remark such as "n = 40", and a word with its arrow are not broken.
_WORD = re.compile(r"\[[^\[\] ]+, [^\[\] ]+\],?|\w+ [=<] \S+|\S+ [↑↓]\S*|\S+")
_MINUS = re.compile(r"(?<![^ \[(])-(?=\d)")
# Between columns, in em.
COLUMN_GAP = 0.9
# Between rows that have several lines, in lines.
_ROW_GAP = 0.2
# In em.
_LONG_WORD = 7.5
# What the three rules take, in lines.
_RULES = 1.5


class Line(NamedTuple):
    """One line of a cell."""

    text: str
    bold: bool = False


Row = Sequence[Sequence[Line]]


def with_minus_signs(figures: str) -> str:
    """A hyphen is too short to be seen before a number."""
    return _MINUS.sub("−", figures)


def _fitting_pieces(word: str, width: float) -> Iterator[str]:
    if width_of(word) <= width:
        yield word
        return
    for part in re.split(r"(?<=[-@])", word):
        for piece in pieces_of(part):
            if width_of(piece) <= width:
                yield piece
            else:
                yield from piece


def wrapped(text: str, width: float) -> list[Line]:
    """In lines of at most so many em."""
    lines = [""]
    for word in _WORD.findall(composed(text)):
        space = " " if lines[-1] else ""
        for piece in _fitting_pieces(word, width):
            if lines[-1] and width_of(lines[-1] + space + piece) > width:
                lines.append(piece)
            else:
                lines[-1] += space + piece
            space = ""
    return [Line(line) for line in lines]


def widest_word(text: str) -> float:
    """The least width, in em, at which `wrapped` breaks no word."""
    return max(map(width_of, _WORD.findall(composed(text))), default=0)


def wrapped_heading(text: str, width: float) -> list[Line]:
    """Wider than asked, if that keeps a word of ordinary length whole."""
    return wrapped(text, max(width, min(widest_word(text), _LONG_WORD)))


def _line_count(row: Row) -> int:
    return max(map(len, row))


def _in_latex(line: Line) -> str:
    return rf"\textbf{{{escaped(line.text)}}}" if line.bold else escaped(line.text)


def _source_lines(row: Row, *, at_bottom: bool = False) -> list[str]:
    count = _line_count(row)
    columns = []
    for cell in row:
        lines = [_in_latex(line) for line in cell]
        padding = [""] * (count - len(cell))
        columns.append(padding + lines if at_bottom else lines + padding)
    joined = [" & ".join(parts) + r" \\" for parts in zip(*columns, strict=True)]
    # The line break or the rule before it would take these for its option.
    return ["{}" + line if line.startswith(("[", "*")) else line for line in joined]


@dataclass
class Tabular:
    """A header and rows, between booktabs' rules."""

    header: Row
    rows: Sequence[Row]
    # So many columns at the left hold words, and the rest figures.
    labels: int

    @cached_property
    def column_widths(self) -> list[float]:
        """In em, each with its gap."""
        columns = zip(self.header, *self.rows, strict=True)
        return [max(width_of(line.text) for cell in column for line in cell) + COLUMN_GAP for column in columns]

    @property
    def width(self) -> float:
        """In em. There is no gap at the edges."""
        return sum(self.column_widths) - COLUMN_GAP

    @cached_property
    def _row_gap(self) -> float:
        return _ROW_GAP if any(_line_count(row) > 1 for row in self.rows) else 0

    @property
    def height(self) -> float:
        """In lines."""
        return _RULES + _line_count(self.header) + sum(_line_count(row) + self._row_gap for row in self.rows)

    def of_columns(self, columns: Sequence[int]) -> "Tabular":
        """Only those, which must include the columns of words."""
        header, *rows = ([row[column] for column in columns] for row in (self.header, *self.rows))
        return Tabular(header, rows, self.labels)

    def pages(self, height: float) -> Iterator["Tabular"]:
        """In parts of at most so many lines, each with the header."""
        room = height - _RULES - _line_count(self.header)
        rows: list[Row] = []
        used = 0.0
        for row in self.rows:
            needed = _line_count(row) + self._row_gap
            if rows and used + needed > room:
                yield Tabular(self.header, rows, self.labels)
                rows = []
                used = 0
            rows.append(row)
            used += needed
        yield Tabular(self.header, rows, self.labels)

    def latex(self) -> str:
        """To be set in a group, once the font's size is chosen."""
        alignment = "".join("l" if column < self.labels else "r" for column in range(len(self.header)))
        between_rows = rf"[{self._row_gap}em]" if self._row_gap else ""
        body = f"{between_rows}\n".join("\n".join(_source_lines(row)) for row in self.rows)
        lines = [
            rf"\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}em}}%",
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            r"\toprule",
            *_source_lines(self.header, at_bottom=True),
            r"\midrule",
            body,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return "\n".join(line for line in lines if line)
