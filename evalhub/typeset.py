"""A report as Markdown or LaTeX, in which users' text stays text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from evalhub.tables import Table

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # These would join their neighbours into dashes and quotes, or pass for an option of the line break before.
    **{character: f"{{{character}}}" for character in "-[]*"},
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "−": "$-$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&~$#]")
# In characters, at \footnotesize.
_LINE_CHARACTERS, _LONGEST_CELL, _GAP = 78, 34, 2
_ROWS_A_PAGE = 50


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def _in_markdown(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", _one_line(text))


def _in_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


def markdown(
    findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str], signatures: Mapping[str, str]
) -> str:
    # A sentence can start with a system's name, which must not start a list.
    blocks = [re.sub(r"^(\d*)([-+.)=])", r"\1\\\2", _in_markdown(finding)) for finding in findings]
    for table in tables:
        rule = [":--" if column < table.labels else "--:" for column in range(len(table.header))]
        header, *rows = (list(map(_in_markdown, row)) for row in (table.header, *table.rows))
        blocks += [f"### {_in_markdown(table.title)}"] * bool(table.title)
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
    listed = "\n".join(
        f"- Signature of {_in_markdown(name)}: {_in_markdown(text)}" for name, text in signatures.items()
    )
    return "\n\n".join(filter(None, [*blocks, *map(_in_markdown, notes), listed])) + "\n"


def _tabulars(table: Table) -> Iterator[str]:
    """In pieces that fit an article's page. Each repeats the header and the columns of words."""
    widths = [max(map(len, column)) + _GAP for column in zip(table.header, *table.rows, strict=True)]
    wrapped = [width > _LONGEST_CELL for width in widths]
    widths = [min(width, _LONGEST_CELL) for width in widths]
    labels = list(range(table.labels))
    pieces = [labels.copy()]
    for column in range(table.labels, len(widths)):
        if pieces[-1] != labels and sum(widths[at] for at in [*pieces[-1], column]) > _LINE_CHARACTERS:
            pieces.append(labels.copy())
        pieces[-1].append(column)
    step = _ROWS_A_PAGE // (5 if any(wrapped) else 1)
    for piece, start in product(pieces, range(0, len(table.rows) or 1, step)):
        kinds = "".join(r"p{.3\linewidth}" if wrapped[at] else "lr"[at >= table.labels] for at in piece)
        header, *rows = (
            " & ".join(_in_latex(row[at]) for at in piece) + r" \\"
            for row in (table.header, *table.rows[start : start + step])
        )
        opening = rf"\noindent{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}\begin{{tabular}}{{{kinds}}}"
        yield "\n".join([opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}}\medskip"])


def latex(findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str], signatures: Mapping[str, str]) -> str:
    """For \\input. It needs no package; scripts that pdfLaTeX lacks need XeLaTeX or LuaLaTeX."""
    blocks = list(map(_in_latex, findings))
    for table in tables:
        blocks += [rf"\noindent\textbf{{{_in_latex(table.title)}}}"] * bool(table.title) + list(_tabulars(table))
    small = list(map(_in_latex, notes)) + [
        rf"{_in_latex(name)}: \texttt{{{_in_latex(text)}}}".replace(r"\textbar{}", r"\textbar\allowbreak{}")
        for name, text in signatures.items()
    ]
    return "\n\n".join([*blocks, *(rf"{{\footnotesize\raggedright\noindent {line}\par}}" for line in small)]) + "\n"
