"""A report as Markdown."""

import re
from collections.abc import Mapping, Sequence

from evalhub.common.tables import Table
from evalhub.common.typeset.plain_text import one_line

_MARKS = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LIST_START = re.compile(r"^(\d*)([-+.)=])")


def _escaped(text: str) -> str:
    return _MARKS.sub(r"\\\g<0>", one_line(text))


def _table(table: Table) -> str:
    header = [_escaped(heading) for heading in table.header]
    rule = [":--" if column < table.labels else "--:" for column in range(len(header))]
    rows = [[_escaped(cell) for cell in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def markdown(
    findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str], signatures: Mapping[str, str]
) -> str:
    """A report's parts as one text, with tables as GitHub writes them."""
    # A sentence can start with a system's name, which must not start a list.
    blocks = [_LIST_START.sub(r"\1\\\2", _escaped(finding)) for finding in findings]
    for table in tables:
        if table.title:
            blocks.append(f"### {_escaped(table.title)}")
        blocks.append(_table(table))
    blocks += [_escaped(note) for note in notes]
    signature_lines = [f"- Signature of {_escaped(name)}: {_escaped(text)}" for name, text in signatures.items()]
    blocks.append("\n".join(signature_lines))
    return "\n\n".join(block for block in blocks if block) + "\n"
