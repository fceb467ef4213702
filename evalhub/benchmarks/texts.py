"""Stored texts as the plain lists that the metrics take."""

import json
from itertools import chain, islice
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Length

from evalhub.benchmarks.models import Benchmark, System
from evalhub.wording import listed
from metrics.arrays import Ints
from metrics.corpus import Corpus
from metrics.errors import InputError

_ITEMS_LOOKED_AT, _ROWS_AT_ONCE = 200, 10_000


def item_ids(benchmark: Benchmark) -> list[str]:
    return list(benchmark.items.values_list("key", flat=True).iterator(_ROWS_AT_ONCE))


def item_sources(benchmark: Benchmark) -> list[str]:
    if not benchmark.has_sources:
        return [""] * benchmark.item_count
    return list(benchmark.items.values_list("source", flat=True).iterator(_ROWS_AT_ONCE))


def field_names(benchmark: Benchmark) -> list[str]:
    """Those of the first items that hold single values."""
    rows = benchmark.items.values_list("fields", flat=True)[:_ITEMS_LOOKED_AT]
    return sorted({name for row in rows for name, value in row.items() if not isinstance(value, list | dict | None)})


def field_values(benchmark: Benchmark, name: str) -> list[Any]:
    # Cut out in Python: the databases differ in how they read a key, and in what type a value comes back as.
    stored = benchmark.items.values_list(Cast("fields", TextField()), flat=True)
    return [row.get(name) for row in json.loads(f"[{','.join(stored)}]")]


def documents_of(benchmark: Benchmark) -> Ints | None:
    """Each item's document, numbered. None where that would make no difference, or leave nothing to resample."""
    if not benchmark.document_field:
        return None
    numbers: dict[str | int, int] = {}
    names = enumerate(field_values(benchmark, benchmark.document_field))
    documents = [numbers.setdefault(at if name in (None, "") else str(name), len(numbers)) for at, name in names]
    return np.array(documents) if 1 < len(numbers) < len(documents) else None


def reference_texts(benchmark: Benchmark) -> list[list[str]]:
    rows = benchmark.current_references().rows.order_by("position").values_list(Cast("texts", TextField()), flat=True)
    stored, texts = rows.iterator(_ROWS_AT_ONCE), []
    # One parse for many rows takes a fifth of the time.
    while some := list(islice(stored, _ROWS_AT_ONCE)):
        texts += json.loads(f"[{','.join(some)}]")
    return texts or [[] for _ in range(benchmark.item_count)]


def load_corpus(benchmark: Benchmark, *, with_fields: bool = False) -> Corpus:
    return Corpus(
        reference_texts(benchmark),
        sources=item_sources(benchmark) if benchmark.has_sources else None,
        keywords=list(benchmark.items.values_list("keywords", flat=True)) if benchmark.has_keywords else None,
        fields=list(benchmark.items.values_list("fields", flat=True)) if with_fields else None,
        language=benchmark.language,
    )


def text_lengths(rows: QuerySet[Any], field: str, item_count: int) -> Ints:
    """In characters, for each position; 0 where there is no row."""
    lengths = np.zeros(item_count, np.int64)
    sql, parameters = rows.order_by().values_list("position", Length(field)).query.sql_with_params()
    # Django's own iteration would take most of the time.
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        positions, found = np.fromiter(chain.from_iterable(cursor.fetchall()), np.int64).reshape(-1, 2).T
    lengths[positions] = found
    return lengths


def load_runs(system: System, item_count: int) -> list[list[str | None]]:
    runs: list[list[str | None]] = [[None] * item_count for _ in system.samples]
    for sample, position, text in system.outputs.values_list("sample", "position", "text").iterator(_ROWS_AT_ONCE):
        runs[sample][position] = text
    return runs


class SystemFinder:
    """Finds systems by the names in a user's file or request."""

    def __init__(self, benchmark: Benchmark) -> None:
        systems = list(benchmark.systems.all())
        self._labels = [system.label for system in systems]
        self._versioned = {system.name for system in systems if system.version > 1}
        self._by_name = {system.name: system for system in systems}
        self._by_name |= {f"{system.name}@v{system.version}": system for system in systems}

    def find(self, name: str, where: str = "") -> System:
        if name in self._versioned:
            raise InputError(
                f"{where}{name!r} has several versions. Say which is meant: {name}@v1, {name}@v2 and so on."
            )
        if name not in self._by_name:
            hint = f"The systems are {listed(self._labels)}." if self._labels else "Add its outputs first."
            raise InputError(f"{where}{'there' if where else 'There'} is no system {name!r}. {hint}")
        return self._by_name[name]

    def labelled(self, label: str) -> System:
        """As reports name them, where the bare name is version 1."""
        return self.find(f"{label}@v1" if label in self._versioned else label)
