"""Choosing and grouping items by their fields, as `where` and `by` ask."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.field_values import field_labels, in_natural_order
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import field_names
from evalhub.common.wording import listed
from metrics.arrays import Flags
from metrics.errors import InputError


class Condition(NamedTuple):
    """That an item's field has a value."""

    field: str
    value: str

    def __str__(self) -> str:
        return f"{self.field}={self.value}"


def labels_of(access: Access, field: str) -> list[str]:
    """Each item's value of a field that the viewer named."""
    if not access.may_select_items:
        raise InputError("The items' fields are withheld from all but the benchmark's members.")
    fields = field_names(access.benchmark)
    if field not in fields:
        raise InputError(f"There is no item field {field!r}. The fields are: {listed(fields) or 'none'}.")
    return field_labels(access.benchmark, field)


def require_field(field: str, fields: Sequence[str]) -> None:
    """Refuse a field that a user named, unless it is among those that they may see."""
    if field not in fields:
        raise InputError(f"There is no item field {field!r}. The fields are: {', '.join(fields) or 'none'}.")


def parse_conditions(access: Access, texts: Sequence[str]) -> list[Condition]:
    """From texts such as "domain=news", in a fixed order. Each must fit some item."""
    conditions = set()
    for text in texts:
        field, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{text!r} is not of the form FIELD=VALUE.")
        condition = Condition(field.strip(), value.strip())
        values = in_natural_order(labels_of(access, condition.field))
        if condition.value not in values:
            raise InputError(
                f"No item has {condition.value!r} as its {condition.field}. The values are: {listed(values)}."
            )
        conditions.add(condition)
    return sorted(conditions)


def items_meeting(benchmark: Benchmark, conditions: Sequence[Condition]) -> Flags:
    """An item must have one of the values that are named for each field."""
    chosen = np.ones(benchmark.item_count, bool)
    for field, values in _by_field(conditions).items():
        chosen &= np.array([label in values for label in field_labels(benchmark, field)], bool)
    return chosen


def in_plain_words(conditions: Sequence[Condition]) -> str:
    """Such as "domain is news or speech and year is 2024"."""
    clauses = [f"{field} is {' or '.join(values)}" for field, values in _by_field(conditions).items()]
    return " and ".join(clauses)


def _by_field(conditions: Sequence[Condition]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for field, value in conditions:
        grouped.setdefault(field, []).append(value)
    return grouped
