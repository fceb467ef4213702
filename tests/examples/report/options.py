"""The first file of a new report: its options and its entry. It loads no Django."""

from pydantic import Field

from evalhub.reports.options.base import Entry, OneColumn


class PodiumOptions(OneColumn):
    """How far down the ranking the podium goes."""

    places: int = Field(default=3, ge=1)
    """How many of the best systems to list."""


PODIUM = Entry(
    title="Podium",
    summary="List the best systems in one column.",
    options=PodiumOptions,
    report_class="tests.examples.report.podium.Podium",
    path="compare/podium/",
    command="podium",
    group="compare",
)
