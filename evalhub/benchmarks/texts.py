"""Stored texts as the plain lists that the metrics take."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, cast

import numpy as np
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Length

from evalhub.benchmarks.models import Benchmark, ReferenceVersion, System
from evalhub.common.wording import listed
from evalhub.readers import References
from evalhub.readers.item_documents import number_documents
from metrics.arrays import Ints
from metrics.corpus import Corpus
from metrics.errors import InputError

_ITEMS_LOOKED_AT = 200
_ROWS_AT_ONCE = 10_000


def item_ids(benchmark: Benchmark) -> list[str]:
    """As the user's files have them, in the items' order."""
    return list(benchmark.items.values_list("key", flat=True).iterator(_ROWS_AT_ONCE))


def lazy_item_ids(benchmark: Benchmark) -> Sequence[str]:
    """Each is fetched when it is asked for, which suits a warning that names one."""
    return cast(Sequence[str], benchmark.items.values_list("key", flat=True))


def item_sources(benchmark: Benchmark) -> list[str]:
    """In the items' order. They are empty where the benchmark has none."""
    if not benchmark.has_sources:
        return [""] * benchmark.item_count
    return list(benchmark.items.values_list("source", flat=True).iterator(_ROWS_AT_ONCE))


def field_names(benchmark: Benchmark) -> list[str]:
    """Those of the first items that hold single values."""
    rows = benchmark.items.values_list("fields", flat=True)[:_ITEMS_LOOKED_AT]
    return sorted({name for row in rows for name, value in row.items() if not isinstance(value, list | dict | None)})


def each_item_fields(benchmark: Benchmark) -> Iterator[dict[str, Any]]:
    """All the fields of each item, in the items' order."""
    return _parsed(benchmark.items.all(), "fields")


def _parsed(rows: QuerySet[Any], json_field: str) -> Iterator[Any]:
    stored = rows.values_list(Cast(json_field, TextField()), flat=True).iterator(_ROWS_AT_ONCE)
    # One parse for many rows takes a fifth of the time.
    while chunk := list(islice(stored, _ROWS_AT_ONCE)):
        yield from json.loads(f"[{','.join(chunk)}]")


def field_values(benchmark: Benchmark, name: str) -> list[Any]:
    """Each item's value in the field, or None."""
    # Cut out in Python: the databases differ in how they read a key, and in what type a value comes back as.
    return [fields.get(name) for fields in each_item_fields(benchmark)]


def documents_of(benchmark: Benchmark) -> Ints | None:
    """Each item's document, as `number_documents` gives them."""
    if not benchmark.document_field:
        return None
    return number_documents(field_values(benchmark, benchmark.document_field))


def reference_texts(benchmark: Benchmark, version: ReferenceVersion | None = None) -> list[list[str]]:
    """[item][set], of that version or of the current one."""
    version = version or benchmark.current_references()
    texts = list(_parsed(version.rows.order_by("position"), "texts"))
    return texts or [[] for _ in range(benchmark.item_count)]


def load_corpus(benchmark: Benchmark, *, with_fields: bool = False, version: ReferenceVersion | None = None) -> Corpus:
    """What metrics score outputs against. The items' fields are slow to load, and come only if asked for."""
    return Corpus(
        reference_texts(benchmark, version),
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
        numbers = np.fromiter(chain.from_iterable(cursor.fetchall()), np.int64)
    positions, found = numbers.reshape(-1, 2).T
    lengths[positions] = found
    return lengths


def load_runs(system: System, item_count: int) -> list[list[str | None]]:
    """The system's outputs as [sample][item], with None for an item that a sample leaves out."""
    runs: list[list[str | None]] = [[None] * item_count for _ in system.samples]
    for sample, position, text in system.outputs.values_list("sample", "position", "text").iterator(_ROWS_AT_ONCE):
        runs[sample][position] = text
    return runs


class SystemFinder:
    """Finds systems by the names in a user's file or request."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._by_label: dict[str, System] = {}
        self._versions: dict[str, list[System]] = {}
        for system in benchmark.systems.order_by("version", "pk"):
            self._by_label[system.label] = system
            self._versions.setdefault(system.name, []).append(system)

    def find(self, name: str, where: str = "") -> System:
        """A bare name must leave no doubt about the version."""
        versions = self._versions.get(name, [])
        if len(versions) > 1:
            choices = listed([f"{name}@v{system.version}" for system in versions])
            raise InputError(f"{where}{name!r} has several versions. Say which is meant: {choices}.")
        return versions[0] if versions else self.labelled(name, where)

    def with_outputs(self, name: str, short_digest: str, where: str) -> System:
        """The version that has those outputs, whatever its number was when the file was written."""
        alike = [system for system in self._by_label.values() if system.short_digest == short_digest]
        for system in alike:
            if re.fullmatch(rf"{re.escape(system.name)}(@v\d+)?", name):
                return system
        hint = f"{listed([system.label for system in alike])} has them" if alike else "No stored system has them"
        raise InputError(
            f"{where}the file is about other outputs than those stored as {name!r}. {hint}. Correct the name or remove "
            "those rows. To go by the name alone, remove the column with the outputs' digest."
        )

    def labelled(self, label: str, where: str = "") -> System:
        """As reports name them, where the bare name is version 1."""
        if system := self._by_label.get(label.removesuffix("@v1")):
            return system
        hint = f"The systems are {listed(list(self._by_label))}." if self._by_label else "Add its outputs first."
        start = f"{where}there" if where else "There"
        raise InputError(f"{start} is no system {label!r}. {hint}")


def reference_sets(references: References) -> dict[str, list[str]]:
    """Each set's texts in the items' order, by its name."""
    return {name: [texts[index] for texts in references.texts] for index, name in enumerate(references.set_names)}


def stored_sets(benchmark: Benchmark) -> dict[str, list[str]]:
    """The same for the benchmark's current references."""
    return reference_sets(References(benchmark.current_references().set_names, reference_texts(benchmark)))
