"""What a file of ratings or preferences says beside its answers, as our own exports do."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from . import cells
from .names import names
from .parsed import PoolFacts
from .table import Table
from .wording import quoted

Value = TypeVar("Value")

# As WMT and Google name a human translation among the systems: ref, refA, ref-A, ref.B.
REFERENCE_SYSTEM = re.compile(r"ref(?:[-._]?([A-Z]))?")


def system_names(table: Table, systems: Sequence[str], version_role: str) -> list[str]:
    """With its version where the file gives one, so that a name means the same after another version is stored."""
    versions = names(table, version_role, optional=True)
    return [
        f"{system}@v{version}" if version and not system.endswith(f"@v{version}") else system
        for system, version in zip(systems, versions, strict=True)
    ]


def read_pool_facts(table: Table, raters: Sequence[str], criteria: Sequence[tuple[int, str]]) -> PoolFacts:
    """`raters` has each row's, and `criteria` the row and the criterion of each answer."""
    facts = PoolFacts(standardised=any(cells.flags(table, "standardised")))
    if "excluded" in table.roles:
        answers = ((row, raters[row]) for row, _ in criteria)
        excluded = _one_each(table, "excluded", answers, cells.flags(table, "excluded"))
        reasons = dict(zip(raters, names(table, "exclusion_reason", optional=True), strict=True))
        facts.exclusions = {rater: reasons[rater] for rater, is_excluded in excluded.items() if is_excluded}
    if "rating_scale" in table.roles:
        facts.scales = _one_each(table, "rating_scale", criteria, names(table, "rating_scale", optional=True))
    if "lower_is_better" in table.roles:
        facts.lower_is_better = _one_each(table, "lower_is_better", criteria, cells.flags(table, "lower_is_better"))
    return facts


def read_digests(table: Table, systems_by_role: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Each system's digest. `systems_by_role` has, for each column of digests, each row's system."""
    digests: dict[str, str] = {}
    for role, systems in systems_by_role.items():
        for row, digest in enumerate(names(table, role, optional=True, stored=True)):
            if digest and digests.setdefault(systems[row], digest) != digest:
                raise table.refusal(
                    row,
                    f"{quoted(systems[row])} has another {quoted(table.column(role))} than in other rows, so the name "
                    "stands for two systems. Import their rows as separate files.",
                )
    return digests


def _one_each(table: Table, role: str, owners: Iterable[tuple[int, str]], values: Sequence[Value]) -> dict[str, Value]:
    """A column's value for each rater or criterion, all of whose rows must have the same."""
    first_rows: dict[str, int] = {}
    for row, owner in owners:
        first = first_rows.setdefault(owner, row)
        if values[row] != values[first]:
            raise table.refusal(
                row,
                f"{quoted(table.column(role))} differs from {table.line(first)}, but must be the same in all the rows "
                f"of {quoted(owner)}. Make it so, or remove the rows that should not count.",
            )
    return {owner: values[row] for owner, row in first_rows.items()}
