"""How the tables are printed."""

from collections.abc import Sequence

from tabulate import tabulate


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], title: str = "") -> str:
    """The cells stay as they are written. A title becomes a heading."""
    table = tabulate(rows, header, "github", disable_numparse=True)
    return f"## {title}\n\n{table}" if title else table
