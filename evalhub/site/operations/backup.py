"""A whole instance as one zip, which restores into SQLite or PostgreSQL. docs/running.md has the format."""

import json
import zipfile
from itertools import islice
from pathlib import Path
from typing import IO

from django.apps import apps
from django.apps.registry import Apps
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
_ROWS_AT_ONCE = 2000
# A row with bytes may hold a large array, or part of a model.
_BINARY_ROWS_AT_ONCE = 4


def write_backup(file: IO[bytes]) -> None:
    """Write every table as it is at one moment, while others may go on writing."""
    with one_moment(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        counts = {}
        for model in _backed_up_models(apps):
            table = model._meta.db_table
            counts[table] = write_rows(archive, table, model._base_manager.order_by("pk"), _rows_at_once(model))
        last_migrations = MigrationExecutor(connection).loader.graph.leaf_nodes()
        ours = {app: name for app, name in last_migrations if app in _LABELS}
        write_manifest(archive, BACKUP, counts, migrations=ours)


def restore_backup(file: Path) -> int:
    """Rows go into the tables as they were at the backup, and are then migrated. Returns their number."""
    if any(model._base_manager.exists() for model in _backed_up_models(apps)):
        raise InputError("This database is not empty. Restore into a new EVALHUB_HOME or DATABASE_URL.")
    with BACKUP.opened(file) as (archive, manifest):
        last_migrations = manifest["migrations"]
        known_migrations = MigrationExecutor(connection).loader.graph.nodes
        if any(migration not in known_migrations for migration in last_migrations.items()):
            raise InputError(f"{file.name} was written by evalhub {manifest['written_by']}. Upgrade to restore it.")
        try:
            models_then = _backed_up_models(_migrate_back(last_migrations))
            _load_tables(archive, models_then, manifest["rows"])
        finally:
            _migrate_to_today()
        return sum(manifest["rows"].values())


def _backed_up_models(registry: Apps) -> list[type[models.Model]]:
    return [
        model
        for model in registry.get_models(include_auto_created=True)
        if model._meta.app_label in _LABELS and model._meta.db_table not in _LEFT_OUT
    ]


def _rows_at_once(model: type[models.Model]) -> int:
    has_bytes = any(isinstance(field, models.BinaryField) for field in model._meta.fields)
    return _BINARY_ROWS_AT_ONCE if has_bytes else _ROWS_AT_ONCE


def _migrate_back(last_migrations: dict[str, str]) -> Apps:
    """Returns the models of that time. An app that did not exist then loses its tables."""
    executor = MigrationExecutor(connection)
    targets = [(app, last_migrations.get(app)) for app in _LABELS]
    if plan := executor.migration_plan(targets):
        executor.migrate(targets, plan)
    return executor.loader.project_state(list(last_migrations.items())).apps


def _migrate_to_today() -> None:
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


def _load_tables(archive: zipfile.ZipFile, tables: list[type[models.Model]], row_counts: dict[str, int]) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        for model in tables:
            if _load_table(archive, model) != row_counts[model._meta.db_table]:
                raise ValueError(f"{model._meta.db_table} has other rows than the manifest says")
        # New rows must get keys after those that were loaded.
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _load_table(archive: zipfile.ZipFile, model: type[models.Model]) -> int:
    converters = {field.attname: stored_form(field) for field in model._meta.concrete_fields}

    def values_of(line: bytes) -> list[object]:
        row = json.loads(line)
        return [None if row[name] is None else convert(row[name]) for name, convert in converters.items()]

    count = 0
    with archive.open(f"{model._meta.db_table}.jsonl") as lines:
        while batch := list(islice(lines, _rows_at_once(model))):
            insert_rows(model, list(converters), [values_of(line) for line in batch])
            count += len(batch)
    return count
