"""The archive: a zip with a manifest, and a JSON Lines file of rows for each part. docs/sharing.md has the format."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from django.db import connection, models, transaction

from evalhub.accounts.models import User
from evalhub.benchmarks.archive_parts import ArchiveSource, Keys, Part, Row, new_uuid
from evalhub.benchmarks.kinds import BenchmarkKind, all_kinds, kind_named
from evalhub.benchmarks.members import add_first_owner
from evalhub.benchmarks.models import Benchmark, Item, ItemReferences, Output, ReferenceVersion, System
from evalhub.benchmarks.names import check_new_name
from evalhub.benchmarks.plans import Plan
from evalhub.common.bulk import insert_rows
from evalhub.common.extensions import implementations
from evalhub.common.wording import counted
from evalhub.exchange.rows import Format, one_moment, stored_form, write_manifest, write_rows
from evalhub.reports.models import Combination, Snapshot
from evalhub.scoring.models import MetricColumn, Score

ARCHIVE = Format("evalhub archive", 2, "an archive that `evalhub export` wrote")


def _drop_server_paths(row: Row, identified: bool) -> None:
    row["options"] = MetricColumn(options=row["options"]).shown_options


def _drop_submitter(row: Row, identified: bool) -> None:
    """Accounts stay on their own instance."""
    row["submitter_id"] = None


_PLAIN_TEXT = {"undecoded": "", "text_choice": ""}
_OWN_PARTS = [
    Part("benchmark", Benchmark, "pk", newer_fields={"split_field": None, "fields_revision": 0}),
    Part("items", Item, "benchmark"),
    Part("reference_versions", ReferenceVersion, "benchmark"),
    Part("references", ItemReferences, "version__benchmark"),
    Part("systems", System, "benchmark", leaving=_drop_submitter, newer_fields=_PLAIN_TEXT),
    Part("outputs", Output, "system__benchmark"),
    Part("columns", MetricColumn, "benchmark", leaving=_drop_server_paths, newer_fields={"uses_references": True}),
    Part("scores", Score, "system__benchmark", rows_at_once=20),
    Part("combinations", Combination, "benchmark"),
    Part("snapshots", Snapshot, "benchmark"),
]


def parts_for(kinds: Iterable[BenchmarkKind]) -> list[Part]:
    """In an order in which each comes after those that it points to."""
    parts = list(_OWN_PARTS)
    for source in implementations(ArchiveSource):
        parts += source.archive_parts()
    for kind in kinds:
        parts += kind.archive_parts
    return parts


def _stored_kind(benchmark: Row) -> BenchmarkKind:
    """An archive of version 1 tells it only by the task."""
    if "kind" in benchmark:
        return kind_named(benchmark["kind"])
    return kind_named("graph" if benchmark["task"] == "graph" else "text")


def _rows_of(part: Part, benchmark_key: int) -> models.QuerySet[Any]:
    return part.model._default_manager.filter(**{part.path: benchmark_key}).order_by("pk")


def write_archive(benchmark: Benchmark, file: IO[bytes], *, identified: bool = False) -> None:
    """Write the benchmark as it stands at one moment. Only if `identified` do the raters keep their own ids."""
    with one_moment(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        counts = {}
        for part in parts_for(all_kinds().values()):
            rows = _rows_of(part, benchmark.pk)
            change = partial(_leave, part, identified)
            counts[part.name] = write_rows(archive, part.name, rows, part.rows_at_once, change)
        write_manifest(archive, ARCHIVE, counts)


def _leave(part: Part, identified: bool, row: Row) -> None:
    part.leaving(row, identified)


def plan_archive(file: Path, *, name: str = "", public: bool = False, owner: User | None = None) -> Plan:
    """An archive is trusted like the operator's own settings: its columns can name models and endpoints."""
    with ARCHIVE.opened(file) as (archive, manifest):
        counts = manifest["rows"]
        about = json.loads(archive.read("benchmark.jsonl"))
        name = name or about["name"]
        was_public = about["public"]
        kind = _stored_kind(about)
        parts = parts_for([kind])
        rows = [[part.name.replace("_", " "), f"{counts[part.name]:,}"] for part in parts]
    check_new_name(name)

    def store() -> Benchmark:
        keys: Keys = {}
        with ARCHIVE.opened(file) as (archive, _), transaction.atomic():
            for part in parts:
                with archive.open(f"{part.name}.jsonl") as lines:
                    changes = {"name": name, "public": public, "kind": kind.name} if part.model is Benchmark else {}
                    stored = (part.newer_fields | json.loads(line) | changes for line in lines)
                    row_count = _restore(part, stored, keys, name)
                    if row_count != counts[part.name]:
                        raise ValueError(f"{part.name} has other rows than the manifest says")
        benchmark = Benchmark.objects.get(name=name)
        kind.upgrade_restored(benchmark)
        add_first_owner(benchmark, owner)
        return benchmark

    notes = []
    if was_public and not public:
        notes.append("It was public, and is private here unless you pass --public.")
    data = counted(counts["items"], "item") if counts["items"] else kind.made_from
    summary = f"{name}: {data} and {counted(counts['systems'], 'system')}."
    return Plan(summary, store, ["Part", "Rows"], rows, notes, needs_scoring=True)


class _SelfLink(NamedTuple):
    """A foreign key from one row of a part to another, by the archive's keys."""

    source: int
    column: str
    target: int


def _restore(part: Part, rows: Iterator[Row], keys: Keys, benchmark_name: str) -> int:
    """Insert a part's rows, add their new keys to `keys`, and return their number.

    Rows keep their order, which decides the order of systems, columns and raters in every report.
    """
    meta = part.model._meta
    database_gives_keys = isinstance(meta.pk, models.AutoField)
    fields = [field for field in meta.concrete_fields if not (database_gives_keys and field.primary_key)]
    converters = {field.attname: _converter(field, part.model, keys) for field in fields}
    self_link_columns = [field.attname for field in fields if field.related_model is part.model]
    old_keys = []
    self_links: list[_SelfLink] = []

    def values_of(row: Row) -> list[Any]:
        old_keys.append(row["id"])
        self_links.extend(_SelfLink(row["id"], column, row[column]) for column in self_link_columns if row[column])
        part.arriving(row, keys)
        return [None if row[column] is None else convert(row[column]) for column, convert in converters.items()]

    while chunk := [values_of(row) for row in islice(rows, part.rows_at_once)]:
        insert_rows(part.model, list(converters), chunk)
    if database_gives_keys:
        benchmark = Benchmark.objects.get(name=benchmark_name)
        new_keys = _rows_of(part, benchmark.pk).values_list("pk", flat=True)
        keys[part.model] = dict(zip(old_keys, new_keys, strict=True))

    # Only now do the rows that these point to have their keys.
    for link in self_links:
        source = keys[part.model][link.source]
        target = keys[part.model][link.target]
        part.model._default_manager.filter(pk=source).update(**{link.column: target})
    return len(old_keys)


def _converter(field: Any, model: type[models.Model], keys: Keys) -> Callable[[Any], Any]:
    """From a field's value in the archive to what the database takes. Keys become those of this instance."""
    stored_as = field.target_field if field.is_relation else field
    if isinstance(stored_as, models.UUIDField):
        return lambda old: field.get_db_prep_save(new_uuid(keys, field.related_model or model, old), connection)
    if field.related_model is model:
        # `_restore` sets these afterwards.
        return lambda old: None
    if field.is_relation:
        return lambda old: keys[field.related_model][old]
    return stored_form(field)
