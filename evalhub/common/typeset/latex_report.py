"""A whole report as LaTeX, for a document of any width, in one column or two."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evalhub.common.tables import Table
from evalhub.common.typeset.latex_text import macros_for, paragraph, width_of
from evalhub.common.typeset.tabular import (
    COLUMN_GAP,
    Line,
    Tabular,
    widest_word,
    with_minus_signs,
    wrapped,
    wrapped_heading,
)

# In em: a column of 7.7 cm at 8 pt, and a page of 16 cm at 8 pt and at 7 pt.
_COLUMN_WIDTH = 27
_PAGE_WIDTH = 56
_WIDEST_TABLE = 64
# In lines of 9 pt, on the page of the class `article`.
_PAGE_HEIGHT = 46
# A table with a wider cell, in em, holds texts, and is set as paragraphs.
_LONGEST_CELL = 120
_BEFORE_INTERVAL = re.compile(r" (?=\[)")

_OPENING = r"""% A report from evalhub, for \input. It needs no package, and uses booktabs' rules if that is loaded.
\begingroup
\providecommand{\toprule}{\hline}
\providecommand{\midrule}{\hline}
\providecommand{\bottomrule}{\hline}
% A title, and a table at the largest size up to 9 pt that fits the line. pdfLaTeX's default font has too few sizes.
\providecommand{\evalhubtable}[2]{\par\medskip\noindent\begin{minipage}{\linewidth}\centering#1\leavevmode
  \ifdefined\Umathchar\else\fontfamily{ptm}\fi\renewcommand{\arraystretch}{1}\dimen8=10pt
  \loop\advance\dimen8 by -1pt \sbox8{\fontsize{\dimen8}{1.2\dimen8}\selectfont#2}%
  \ifdim\ifdim\dimen8>4pt \wd8\else0pt\fi>\linewidth\repeat
  \usebox8\end{minipage}\par\medskip}
% The same across both columns, where there are two. LaTeX can hold back only so many floats.
\makeatletter
\providecommand{\evalhubwidetable}[2]{\par
  \ifnum\if@twocolumn\ifinner0\else1\fi\else0\fi=1
    \ifx\@freelist\@empty\clearpage\fi\begin{table*}[tp]\evalhubtable{#1}{#2}\end{table*}%
  \else\evalhubtable{#1}{#2}\fi}
\makeatother"""
_RUNNING_TEXT = r"\raggedright\small\setlength{\parskip}{0.5em}"


class _Spacing(NamedTuple):
    # The widest line of words, and of figures or their heading, in em.
    words: float
    figures: float
    intervals_below: bool


# From the roomiest.
_SPACINGS = [
    _Spacing(words=18, figures=16, intervals_below=False),
    _Spacing(words=15, figures=7, intervals_below=True),
    _Spacing(words=9, figures=4.5, intervals_below=True),
]


def _figure_lines(text: str, width: float, spacing: _Spacing) -> list[Line]:
    parts = _BEFORE_INTERVAL.split(text) if spacing.intervals_below else [text]
    return [line for part in parts for line in wrapped(part, width)]


def _spaced(table: Table, spacing: _Spacing) -> Tabular:
    header = []
    columns = []
    for index, heading in enumerate(table.header):
        cells = [row[index] for row in table.rows]
        if index < table.labels:
            width = spacing.words
            columns.append([wrapped(cell, width) for cell in cells])
        else:
            cells = [with_minus_signs(cell) for cell in cells]
            # No number is broken, but a column of figures can also hold names.
            longest = max(map(widest_word, cells), default=0)
            width = max(spacing.figures, min(longest, _SPACINGS[0].figures))
            columns.append([_figure_lines(cell, width, spacing) for cell in cells])
        header.append(wrapped_heading(heading, width))
    return Tabular(header, list(zip(*columns, strict=True)), table.labels)


def _side_by_side(table: Table) -> list[Tabular]:
    """One table, unless it would be too small to read. Then each part repeats the columns of words."""
    for spacing in _SPACINGS:
        whole = _spaced(table, spacing)
        if whole.width <= _PAGE_WIDTH:
            return [whole]
    labels = list(range(table.labels))
    parts = [labels.copy()]
    for column in range(table.labels, len(table.header)):
        width = sum(whole.column_widths[each] for each in [*parts[-1], column]) - COLUMN_GAP
        if parts[-1] != labels and width > _WIDEST_TABLE:
            parts.append(labels.copy())
        parts[-1].append(column)
    return [whole.of_columns(part) for part in parts]


def _title(text: str) -> str:
    return rf"{{\small\bfseries {paragraph(text)}\par\nopagebreak\smallskip}}" if text else ""


def _as_tabulars(table: Table) -> Iterator[str]:
    pages = [page for part in _side_by_side(table) for page in part.pages(_PAGE_HEIGHT)]
    # All parts go the same way, so that they stay in order.
    is_wide = any(page.width > _COLUMN_WIDTH for page in pages)
    command = r"\evalhubwidetable" if is_wide else r"\evalhubtable"
    title = table.title
    for page in pages:
        yield f"{command}{{{_title(title)}}}{{%\n{page.latex()}}}"
        title = f"{table.title} (continued)" if table.title else "Continued"


def _as_paragraphs(table: Table) -> Iterator[str]:
    """A tabular's row cannot go on over the page, as a long output must."""
    yield _title(table.title)
    for row in table.rows:
        cells = [
            rf"\textit{{{paragraph(heading)}:}} {paragraph(cell)}"
            for heading, cell in zip(table.header, row, strict=True)
        ]
        yield "\\newline\n".join(cells)


def _holds_texts(table: Table) -> bool:
    return any(width_of(cell) > _LONGEST_CELL for row in (table.header, *table.rows) for cell in row)


def latex(findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str], signatures: Mapping[str, str]) -> str:
    """A report's parts as one file to include in a document. It needs no package."""
    blocks = [paragraph(finding) for finding in findings]
    for table in tables:
        blocks += _as_paragraphs(table) if _holds_texts(table) else _as_tabulars(table)
    blocks.append(r"\footnotesize")
    blocks += [paragraph(note) for note in notes]
    blocks += [paragraph(f"{name}: {signature}") for name, signature in signatures.items()]
    body = "\n\n".join(block for block in blocks if block)
    return "\n".join([_OPENING, *macros_for(body), r"\par" + _RUNNING_TEXT, "", body, r"\par\endgroup", ""])
