"""A whole instance as one zip, which restores into SQLite or PostgreSQL. docs/running.md has the format."""

import json
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from evalhub.common.bulk import insert_rows
from evalhub.exchange.rows import Format, one_moment, stored_form, write_manifest, write_rows
from evalhub.site.installed import APPS
from metrics.errors import InputError

BACKUP = Format("evalhub backup", 1, "a backup that `evalhub backup` wrote")
_LABELS = [app.label for app in apps.get_app_configs() if app.name in APPS]
# What passes, or is computed again; and Django's permissions, which we do not use.
_LEFT_OUT = (
    "jobs_worker",
    "jobs_piece",
    "reports_reportpart",
    "benchmarks_inspection",
    "benchmarks_referenceinspection",
    "accounts_user_groups",
    "accounts_user_user_permissions",
)


def _tables(registry: Any) -> Iterator[tuple[Any, int]]:
    """Each model, and how many of its rows to hold at once."""
    for model in registry.get_models(include_auto_created=True):
        if model._meta.app_label in _LABELS and model._meta.db_table not in _LEFT_OUT:
            yield model, 4 if any(isinstance(field, models.BinaryField) for field in model._meta.fields) else 2000


def write_backup(file: IO[bytes]) -> None:
    with one_moment(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        counts = {
            model._meta.db_table: write_rows(archive, model._meta.db_table, model._base_manager.order_by("pk"), at_once)
            for model, at_once in _tables(apps)
        }
        leaves = MigrationExecutor(connection).loader.graph.leaf_nodes()
        write_manifest(archive, BACKUP, counts, migrations={app: name for app, name in leaves if app in _LABELS})


def restore_backup(file: Path) -> int:
    """Rows go into the tables as they were at the backup, and are then migrated. Returns their number."""
    if any(model._base_manager.exists() for model, _ in _tables(apps)):
        raise InputError("This database is not empty. Restore into a new EVALHUB_HOME or DATABASE_URL.")
    with BACKUP.opened(file) as (archive, manifest):
        executor, then = MigrationExecutor(connection), manifest["migrations"]
        if not executor.loader.graph.nodes.keys() >= then.items():
            raise InputError(f"{file.name} was written by evalhub {manifest['written_by']}. Upgrade to restore it.")
        try:
            if plan := executor.migration_plan(targets := [(app, then.get(app)) for app in _LABELS]):
                executor.migrate(targets, plan)
            tables = list(_tables(executor.loader.project_state(list(then.items())).apps))
            with transaction.atomic(), connection.cursor() as cursor:
                for model, at_once in tables:
                    if _load(archive, model, at_once) != manifest["rows"][model._meta.db_table]:
                        raise ValueError(f"{model._meta.db_table} has other rows than the manifest says")
                for statement in connection.ops.sequence_reset_sql(no_style(), [model for model, _ in tables]):
                    cursor.execute(statement)
        finally:
            (executor := MigrationExecutor(connection)).migrate(executor.loader.graph.leaf_nodes())
        return sum(manifest["rows"].values())


def _load(archive: zipfile.ZipFile, model: Any, at_once: int) -> int:
    converters, count = {field.attname: stored_form(field) for field in model._meta.concrete_fields}, 0
    with archive.open(f"{model._meta.db_table}.jsonl") as lines:
        while rows := list(map(json.loads, islice(lines, at_once))):
            values = [
                [None if row[name] is None else convert(row[name]) for name, convert in converters.items()]
                for row in rows
            ]
            insert_rows(model, list(converters), values)
            count += len(rows)
    return count
