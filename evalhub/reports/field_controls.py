"""The lists of fields and values from which a page lets one choose items."""

from collections.abc import Sequence

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.field_values import MOST_LISTED_VALUES, field_labels, in_natural_order
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import field_names
from evalhub.reports.cache import cached_parts
from evalhub.reports.report import Control
from evalhub.reports.selection import Condition

# A longer one is a text, and no category.
_LONGEST_LISTED_VALUE = 80


def listed_conditions(access: Access) -> list[Condition]:
    """Each value of the fields that have few enough of them to be offered."""
    if not access.may_select_items:
        return []
    benchmark = access.benchmark
    keys = ["listed conditions"]
    (stored,) = cached_parts(benchmark, keys, [benchmark.fields_revision], lambda _: _find_conditions(benchmark))
    return [Condition(field, value) for field, value in stored]


def _find_conditions(benchmark: Benchmark) -> list[Condition]:
    conditions = []
    for field in field_names(benchmark):
        values = in_natural_order(field_labels(benchmark, field))
        if 1 < len(values) <= MOST_LISTED_VALUES and all(len(value) <= _LONGEST_LISTED_VALUE for value in values):
            conditions += [Condition(field, value) for value in values]
    return conditions


def where_controls(offered: Sequence[Condition], chosen: Sequence[Condition]) -> list[Control]:
    """A list for each chosen condition, and one to choose a further one."""
    conditions = dict.fromkeys([*offered, *chosen])
    if not conditions:
        return []
    choices = [(str(condition), f"{condition.field}: {condition.value}") for condition in conditions]
    if not chosen:
        return [Control("where", "Only", "", [("", "All items"), *choices])]
    controls = [Control("where", "Only", str(condition), [("", "All items"), *choices]) for condition in chosen]
    return [*controls, Control("where", "Further", "", [("", "Nothing"), *choices])]
