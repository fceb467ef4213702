"""The values of an item field as labels, by which items are chosen and grouped."""

import json
import re
from collections.abc import Iterable
from typing import Any

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import field_values

NO_VALUE = "(none)"
# Past this, a field's values are no longer offered as a list.
MOST_LISTED_VALUES = 200
_NUMBER = re.compile(r"-?[0-9]{1,300}(\.[0-9]{1,300})?")
_DIGITS = re.compile(r"([0-9]{1,300})")


def value_label(value: Any) -> str:
    """The same for 2023, 2023.0 and "2023", which different kinds of file give for one value."""
    if isinstance(value, str):
        return value.strip() or NO_VALUE
    if value is None:
        return NO_VALUE
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def field_labels(benchmark: Benchmark, field: str) -> list[str]:
    """One for each item."""
    return [value_label(value) for value in field_values(benchmark, field)]


def is_number_label(label: str) -> bool:
    """Whether it is a plain decimal number, short enough to be read as one."""
    return bool(_NUMBER.fullmatch(label))


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels: numbers by size, then texts with "part 2" before "part 10", then the lack of a value."""
    distinct = set(labels)
    numbers = [label for label in distinct if is_number_label(label)]
    numbers.sort(key=lambda label: (float(label), label))
    texts = sorted(distinct - {NO_VALUE, *numbers}, key=lambda label: (_natural_key(label), label))
    missing = [NO_VALUE] if NO_VALUE in distinct else []
    return numbers + texts + missing


def _natural_key(label: str) -> list[str | int]:
    # Splitting on a group puts the digits at the odd places.
    parts = _DIGITS.split(label.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
