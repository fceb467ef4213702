"""The reports that list single outputs."""

from typing import Literal

from pydantic import Field

from evalhub.reports.options.base import Entry, Options, Text

# No benchmark has more pages.
_LAST_PAGE = 10**9


class Search(Options):
    """Which outputs to find, and in what order."""

    q: Text = ""
    """Keep the outputs that hold this piece of text, in any case."""
    ngram: Text = ""
    """Keep the outputs with these words in a row, whatever their case and punctuation, as the n-gram report counts."""
    system: Text = ""
    """Search only this system's outputs. Default: every system's."""
    column: Text = ""
    """The column of scores to show, sort and filter by."""
    least: float | None = None
    """Keep the outputs with at least this score."""
    most: float | None = None
    """Keep the outputs with at most this score."""
    field: Text = ""
    """The item field to filter by."""
    value: Text = ""
    """The value that this field must have, or (none) for the items without one. Default: any."""
    order: Literal["item", "lowest", "highest"] = "item"
    """List the outputs by item, or with the lowest or the highest scores first."""
    page: int = Field(default=1, ge=1, le=_LAST_PAGE)
    """Which page of 50 outputs to give. A file holds all of them, unless this is given."""


class OutputScores(Options):
    """Which rows the table of every output's scores has."""

    system: Text = ""
    """List only this system's outputs. Default: every system's."""
    page: int = Field(default=1, ge=1, le=_LAST_PAGE)
    """Which page of about 50 outputs to give. A file holds all of them, unless this is given."""


SEARCH = Entry(
    title="Search outputs",
    summary="Search and filter the outputs.",
    options=Search,
    report_class="evalhub.reports.systems.search.Search",
    path="items/search/",
    command="search",
    group="outputs",
    needs_outputs=True,
)
OUTPUT_SCORES = Entry(
    title="Every score",
    summary="Give every output's scores and ratings, with its item's fields, as one table.",
    options=OutputScores,
    report_class="evalhub.reports.output_scores.OutputScores",
    path="items/scores/",
    command="scores",
    group="outputs",
    needs_outputs=True,
)
