"""Links between a benchmark's pages."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalhub.benchmarks.access import Access, Need


@dataclass(frozen=True)
class Tab:
    """A page of a benchmark. Its URL takes the benchmark's name."""

    title: str
    url_name: str
    # The role to which it is shown.
    need: Need = "viewer"
    # Otherwise it is also marked as open on the pages under its address.
    exact: bool = False


def shown_to(access: Access, tabs: Iterable[Tab]) -> list[Tab]:
    """Those that the viewer may open."""
    return [tab for tab in tabs if access.has_role(tab.need)]
