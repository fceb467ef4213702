"""The lists of fields and values from which a page lets one choose items."""

from collections.abc import Sequence

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.field_values import MOST_LISTED_VALUES, field_labels, in_natural_order
from evalhub.benchmarks.texts import field_names
from evalhub.reports.cache import cached_parts
from evalhub.reports.report import Control
from evalhub.reports.selection import Condition

# A longer one is a text, and no category.
_LONGEST_LISTED_VALUE = 80


def listed_conditions(access: Access) -> list[Condition]:
    """Each value of the fields that have few enough of them to be offered."""
    benchmark = access.benchmark
    if not access.may_select_items:
        return []

    def compute(_: int) -> list[Condition]:
        conditions = []
        for field in field_names(benchmark):
            values = in_natural_order(field_labels(benchmark, field))
            if 1 < len(values) <= MOST_LISTED_VALUES and max(map(len, values)) <= _LONGEST_LISTED_VALUE:
                conditions += [Condition(field, value) for value in values]
        return conditions

    stored = cached_parts(benchmark, ["listed conditions"], [benchmark.fields_revision], compute)[0]
    return list(map(Condition._make, stored))


def where_controls(offered: Sequence[Condition], chosen: Sequence[Condition]) -> list[Control]:
    """One for each chosen condition, and one for a further one."""
    choices = [(str(each), f"{each.field}: {each.value}") for each in dict.fromkeys([*offered, *chosen])]
    if not chosen:
        return [Control("where", "Only", "", [("", "All items"), *choices])] if choices else []
    controls = [Control("where", "Only", str(each), [("", "All items"), *choices]) for each in chosen]
    return [*controls, Control("where", "Further", "", [("", "Nothing"), *choices])]
