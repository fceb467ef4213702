"""The links between the reports of one group."""

from typing import NamedTuple

from evalhub.benchmarks.access import Access
from evalhub.reports.options import REPORTS
from evalhub.reports.options.base import Group


class Pill(NamedTuple):
    """A link to a report's page."""

    title: str
    url_name: str


def pills_of(group: Group, access: Access) -> list[Pill]:
    """For the group's reports that the benchmark has, and that have something for the viewer."""
    pills = []
    for name, entry in REPORTS.items():
        is_withheld = entry.needs_outputs and not access.sees_outputs
        if entry.group == group and entry.serves(access.benchmark.kind) and not is_withheld:
            pills.append(Pill(entry.title, name))
    return pills


def pills_context(group: Group | None, access: Access) -> dict[str, list[Pill]]:
    """The templates of the group "outputs" show its pills after that of the items, with item_pills.html."""
    if group is None:
        return {}
    variable = "output_pills" if group == "outputs" else "siblings"
    return {variable: pills_of(group, access)}
