"""The table for a paper."""

from typing import Annotated, Literal

from pydantic import Field

from evalhub.reports.options.base import Entry, OneColumn

# Long enough for a page's worth of names.
Names = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00\r\n]*$")]


class Paper(OneColumn):
    """What the table shows, and how much room it may take."""

    columns: Names = ""
    """Show only these columns, comma-separated. Default: as many as fit."""
    systems: Names = ""
    """Show only these systems, comma-separated. A name with a comma goes in double quotes. Default: the first 25."""
    intervals: bool = True
    """Show 95% intervals."""
    ranks: bool = True
    """Show the ranks in the column that orders the table."""
    width: Literal["auto", "one", "two"] = "auto"
    """How many of the page's columns the table takes. With auto, it takes one if that is enough."""


PAPER = Entry(
    title="Table for a paper",
    summary="Make one table for a paper, with its caption. As a .tex file it fits an ACL-style page.",
    options=Paper,
    report_class="evalhub.reports.paper.report.Paper",
    path="paper/",
    command="paper",
    kind="any",
)
