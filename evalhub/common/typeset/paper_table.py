"""One booktabs table with its caption, laid out to fit one or two columns of an ACL-style page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from evalhub.common.typeset.latex_text import macros_for, paragraph, width_of
from evalhub.common.typeset.tabular import Line, Row, Tabular, with_minus_signs, wrapped, wrapped_heading

Span = Literal["one", "two"]
_POINTS_IN_CM = 72.27 / 2.54
# A4 with margins of 2.5 cm, in points.
_LINE_WIDTHS: dict[Span, float] = {"one": 7.7 * _POINTS_IN_CM, "two": 16 * _POINTS_IN_CM}
_PAGE_HEIGHT = 24.7 * _POINTS_IN_CM
# Above the notes and the caption, in points.
_SKIPS = 25
# The widest line of a name, in em: as it would like, and when pressed.
_NAME_WIDTHS = (16, 9)
# A heading may be as wide as its figures, or so many em.
_HEADING_WIDTH = 5
# How much of a line its words fill, at the least.
_FILLED = 0.85


class FontSize(NamedTuple):
    """One of LaTeX's sizes, in a document of 11 pt."""

    command: str
    points: float
    line_height: float


_CAPTION_SIZE = FontSize("normalsize", 11, 13.6)
_NOTE_SIZE = FontSize("scriptsize", 8, 9.5)
_TABLE_SIZES = (FontSize("footnotesize", 9, 11), _NOTE_SIZE)


class Figure(NamedTuple):
    """One cell of figures."""

    text: str
    interval: str = ""
    bold: bool = False


class Layout(NamedTuple):
    """A way to set the table."""

    span: Span
    size: FontSize
    tabular: Tabular


@dataclass
class PaperTable:
    """Each row has a name, and a figure under every heading but the first."""

    header: Sequence[str]
    names: Sequence[str]
    figures: Sequence[Sequence[Figure]]
    caption: str
    # In small print under the table.
    notes: Sequence[str]

    def layout(self, spans: Sequence[Span]) -> Layout | None:
        """The first that fits. It gives up type size, then a line for each interval, then width, then whole names."""
        for name_width in _NAME_WIDTHS:
            tabulars = [self._tabular(name_width, intervals_below=below) for below in (False, True)]
            for span, tabular, size in product(spans, tabulars, _TABLE_SIZES):
                layout = Layout(span, size, tabular)
                if self._fits(layout):
                    return layout
        return None

    def is_too_wide(self, span: Span) -> bool:
        """Whether even its narrowest layout is."""
        narrowest = self._tabular(_NAME_WIDTHS[-1], intervals_below=True)
        return narrowest.width * _TABLE_SIZES[-1].points > _LINE_WIDTHS[span]

    def latex(self, layout: Layout, label: str) -> str:
        """A float, with `label` for \\ref."""
        environment = "table" if layout.span == "one" else "table*"
        lines = [
            rf"\begin{{{environment}}}[tp]",
            rf"\centering\{layout.size.command}",
            layout.tabular.latex(),
            rf"\par\smallskip{{\{_NOTE_SIZE.command}\raggedright",
            *(paragraph(note) + r"\par" for note in self.notes),
            "}",
            rf"\caption{{{paragraph(self.caption)}}}",
            rf"\label{{{label}}}",
            rf"\end{{{environment}}}",
        ]
        body = "\n".join(lines)
        return "\n".join([r"% A table from evalhub. It needs \usepackage{booktabs}.", *macros_for(body), body, ""])

    def _fits(self, layout: Layout) -> bool:
        line_width = _LINE_WIDTHS[layout.span]
        height = layout.tabular.height * layout.size.line_height + _SKIPS
        height += _height_of(f"Table 10: {self.caption}", _CAPTION_SIZE, line_width)
        height += sum(_height_of(note, _NOTE_SIZE, line_width) for note in self.notes)
        return layout.tabular.width * layout.size.points <= line_width and height <= _PAGE_HEIGHT

    def _tabular(self, name_width: float, *, intervals_below: bool) -> Tabular:
        header = [wrapped(self.header[0], name_width)]
        columns = [[wrapped(name, name_width) for name in self.names]]
        for heading, figures in zip(self.header[1:], zip(*self.figures, strict=True), strict=True):
            values = [[Line(with_minus_signs(figure.text), figure.bold)] for figure in figures]
            intervals = [[Line(with_minus_signs(figure.interval))] for figure in figures]
            has_intervals = any(figure.interval for figure in figures)
            if has_intervals and intervals_below:
                values = [value + interval for value, interval in zip(values, intervals, strict=True)]
            widest = max(width_of(line.text) for cell in values for line in cell)
            header.append(wrapped_heading(heading, max(widest, _HEADING_WIDTH)))
            columns.append(values)
            # In a column of their own, so that the figures stay aligned.
            if has_intervals and not intervals_below:
                header.append([Line("95% CI")])
                columns.append(intervals)
        rows: list[Row] = list(zip(*columns, strict=True))
        return Tabular(header, rows, labels=1)


def _height_of(text: str, size: FontSize, line_width: float) -> float:
    return math.ceil(width_of(text) * size.points / (line_width * _FILLED)) * size.line_height
