"""A report as Markdown or LaTeX, in which users' text stays text."""

import re
from collections.abc import Mapping, Sequence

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
_LONG_CELL = 50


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


def latex(findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str], signatures: Mapping[str, str]) -> str:
    """For \\input. It needs no package; scripts that pdfLaTeX lacks need XeLaTeX or LuaLaTeX."""
    blocks = list(map(_in_latex, findings))
    for table in tables:
        long = [any(len(row[column]) > _LONG_CELL for row in table.rows) for column in range(len(table.header))]
        columns = "".join(r"p{.3\linewidth}" if wraps else "lr"[at >= table.labels] for at, wraps in enumerate(long))
        header, *rows = (" & ".join(map(_in_latex, row)) + r" \\" for row in (table.header, *table.rows))
        blocks += [rf"\noindent\textbf{{{_in_latex(table.title)}}}"] * bool(table.title)
        lines = [
            rf"\noindent\begin{{tabular}}{{{columns}}}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}",
        ]
        blocks.append("\n".join(lines))
    small = list(map(_in_latex, notes)) + [
        rf"{_in_latex(name)}: \texttt{{{_in_latex(text)}}}".replace(r"\textbar{}", r"\textbar\allowbreak{}")
        for name, text in signatures.items()
    ]
    return "\n\n".join([*blocks, *(rf"{{\footnotesize\raggedright\noindent {line}\par}}" for line in small)]) + "\n"
