"""A report as Markdown."""

import re
from collections.abc import Mapping, Sequence

from evalhub.common.tables import Table
from evalhub.common.typeset.plain_text import one_line

_MARKS = re.compile(r"[\\`*_\[\]<>|&~$#]")


def _escaped(text: str) -> str:
    return _MARKS.sub(r"\\\g<0>", one_line(text))


def markdown(
    findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str], signatures: Mapping[str, str]
) -> str:
    """With tables as GitHub writes them."""
    # A sentence can start with a system's name, which must not start a list.
    blocks = [re.sub(r"^(\d*)([-+.)=])", r"\1\\\2", _escaped(finding)) for finding in findings]
    for table in tables:
        rule = [":--" if column < table.labels else "--:" for column in range(len(table.header))]
        header, *rows = (list(map(_escaped, row)) for row in (table.header, *table.rows))
        if table.title:
            blocks.append(f"### {_escaped(table.title)}")
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
    listed = "\n".join(f"- Signature of {_escaped(name)}: {_escaped(text)}" for name, text in signatures.items())
    return "\n\n".join(filter(None, [*blocks, *map(_escaped, notes), listed])) + "\n"
