"""A shared task's public and private items."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import field_values
from evalhub.readers.item_documents import number_documents
from metrics.arrays import Flags
from metrics.errors import InputError

Split = Literal["all", "public", "private"]


def private_items(benchmark: Benchmark, rule: str) -> Flags:
    """A rule is a share, such as 70%, which takes whole documents at random; or a field's value, such as split=test."""
    field = deciding_field(benchmark, rule)
    values = field_values(benchmark, field) if field else [None] * benchmark.item_count
    private = divide_items(benchmark, rule, values)
    if private.all() or not private.any():
        raise InputError(f"With {rule}, {'every' if private.any() else 'no'} item would be private.")
    return private


def deciding_field(benchmark: Benchmark, rule: str) -> str:
    """The item field that the rule reads, or ""."""
    field, equals, _ = rule.partition("=")
    return field.strip() if equals else benchmark.split_document_field


def divide_items(benchmark: Benchmark, rule: str, values: Sequence[Any]) -> Flags:
    """Which items are private, if those are their values in the deciding field."""
    _, equals, wanted = rule.partition("=")
    if equals:
        return np.array([str(each) == wanted.strip() for each in values])
    share = re.fullmatch(r"(\d{1,3}) ?%", rule)
    if not share:
        raise InputError("Give the private items as a share, such as 70%, or as a field's value, such as split=test.")
    documents = number_documents(values)
    groups = np.arange(benchmark.item_count) if documents is None else documents
    group_count = groups.max() + 1
    private_count = round(group_count * int(share[1]) / 100)
    seed = int.from_bytes(hashlib.sha256(benchmark.split_key.encode()).digest())
    # RandomState's stream is the one that NumPy promises to keep. Its seeds have 32 bits.
    ranks = np.random.RandomState(seed % 2**32).permutation(group_count)
    return np.asarray(ranks[groups] < private_count)
