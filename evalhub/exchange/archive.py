"""The archive: a zip with a manifest, and a JSON Lines file of rows for each part. docs/sharing.md has the format."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from django.db import connection, models, transaction

from evalhub.accounts.models import Membership, Role, User
from evalhub.benchmarks.archive_parts import ArchiveSource, Keys, Part, Row, new_uuid
from evalhub.benchmarks.kinds import BenchmarkKind, all_kinds, kind_named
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


def _column_leaves(row: Row, identified: bool) -> None:
    row["options"] = MetricColumn(options=row["options"]).shown_options


_OWN_PARTS = [
    Part("benchmark", Benchmark, "pk", newer_fields={"split_field": None, "fields_revision": 0}),
    Part("items", Item, "benchmark"),
    Part("reference_versions", ReferenceVersion, "benchmark"),
    Part("references", ItemReferences, "version__benchmark"),
    Part("systems", System, "benchmark", lambda row, identified: row.update(submitter_id=None)),
    Part("outputs", Output, "system__benchmark"),
    Part("columns", MetricColumn, "benchmark", _column_leaves, newer_fields={"uses_references": True}),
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


def _rows_of(part: Part, benchmark: Any) -> models.QuerySet[Any]:
    return part.model._default_manager.filter(**{part.path: benchmark}).order_by("pk")


def write_archive(benchmark: Benchmark, file: IO[bytes], *, identified: bool = False) -> None:
    with one_moment(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        counts = {
            part.name: write_rows(
                archive, part.name, _rows_of(part, benchmark.pk), part.rows_at_once, partial(_leave, part, identified)
            )
            for part in parts_for(all_kinds().values())
        }
        write_manifest(archive, ARCHIVE, counts)


def _leave(part: Part, identified: bool, row: Row) -> None:
    part.leaving(row, identified)


def plan_archive(file: Path, *, name: str = "", public: bool = False, owner: User | None = None) -> Plan:
    """An archive is trusted like the operator's own settings: its columns can name models and endpoints."""
    with ARCHIVE.opened(file) as (archive, manifest):
        counts = manifest["rows"]
        about = json.loads(archive.read("benchmark.jsonl"))
        name, was_public = name or about["name"], about["public"]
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
                    if _restore(part, stored, keys, name) != counts[part.name]:
                        raise ValueError(f"{part.name} has other rows than the manifest says")
        benchmark = Benchmark.objects.get(name=name)
        kind.upgrade_restored(benchmark)
        if owner:
            Membership.objects.create(benchmark=benchmark, user=owner, role=Role.OWNER)
        return benchmark

    notes = ["It was public, and is private here unless you pass --public."] * (was_public and not public)
    data = counted(counts["items"], "item") if counts["items"] else kind.made_from
    summary = f"{name}: {data} and {counted(counts['systems'], 'system')}."
    return Plan(summary, store, ["Part", "Rows"], rows, notes, needs_scoring=True)


def _restore(part: Part, rows: Iterator[Row], keys: Keys, name: str) -> int:
    """Rows keep their order, which decides the order of systems, columns and raters in every report."""
    meta, old_keys, own_links = part.model._meta, [], list[tuple[int, str, int]]()
    numbered = isinstance(meta.pk, models.AutoField)
    fields = [field for field in meta.concrete_fields if not (numbered and field.primary_key)]
    converters = [(field.attname, _converter(field, part.model, keys)) for field in fields]
    loops = [field.attname for field in fields if field.related_model is part.model]

    def values(row: Row) -> list[Any]:
        old_keys.append(row["id"])
        own_links.extend((row["id"], link, row[link]) for link in loops if row[link])
        part.arriving(row, keys)
        return [None if row[column] is None else convert(row[column]) for column, convert in converters]

    while chunk := list(map(values, islice(rows, part.rows_at_once))):
        insert_rows(part.model, [column for column, _ in converters], chunk)
    if numbered:
        stored = _rows_of(part, Benchmark.objects.get(name=name).pk).values_list("pk", flat=True)
        keys[part.model] = dict(zip(old_keys, stored, strict=True))
    for old, link, target in own_links:
        part.model._default_manager.filter(pk=keys[part.model][old]).update(**{link: keys[part.model][target]})
    return len(old_keys)


def _converter(field: Any, model: type[models.Model], keys: Keys) -> Callable[[Any], Any]:
    if isinstance(field.target_field if field.is_relation else field, models.UUIDField):
        return lambda old: field.get_db_prep_save(new_uuid(keys, field.related_model or model, old), connection)
    if field.is_relation:
        return (lambda old: None) if field.related_model is model else lambda old: keys[field.related_model][old]
    return stored_form(field)
