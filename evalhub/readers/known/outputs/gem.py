"""A submission to the GEM benchmark, which holds one system's outputs for several test sets, and those test sets."""

from typing import Any

from evalhub.common.controls import where_control
from metrics.errors import InputError

from ...errors import UnplacedColumnsError
from ...mapping import ColumnMapping
from ...schemas import Schema, UploadKind
from ...table import Table
from ...uploads import Upload
from ...wording import listed, quoted
from ..description import KnownFormat
from .records import at, entry_table, has_own_paths, json_object, list_at


def _read(upload: Upload, schema: Schema) -> Table | None:
    if has_own_paths(schema, "tasks"):
        return None
    document = json_object(upload, schema, "tasks")
    if not document or "submission_name" not in document or not isinstance(document["tasks"], dict):
        return None
    rows = []
    positions: list[int] = []
    for name, task in document["tasks"].items():
        own = _task_rows(upload.name, name, task)
        rows += [{"submission_name": document["submission_name"], "task": name} | row for row in own]
        positions += range(1, len(own) + 1)
    if not rows:
        return None
    table = entry_table(upload, "JSON", rows, "value")
    table.lines = positions
    return table


def _task_rows(file: str, name: str, task: Any) -> list[dict[str, Any]]:
    """The keys are optional."""
    values = list_at(task, "values")
    if at(task, "keys") is None:
        return [{"value": value} for value in values]
    keys = list_at(task, "keys")
    if len(keys) != len(values):
        raise InputError(
            f"{file}: the task {quoted(name)} has {len(values):,} values and {len(keys):,} keys. Give each value a key."
        )
    return [{"id": key, "value": value} for key, value in zip(keys, values, strict=True)]


def _require_one_task(table: Table, kind: UploadKind) -> None:
    tasks = dict.fromkeys(str(task) for task in table.cells("task"))
    if len(tasks) > 1:
        raise UnplacedColumnsError(
            f"{table.file}: it has outputs for {listed(tasks)}. Choose one with {where_control('task', 'NAME')}.",
            table.file,
        )
    # Only another task may have had keys.
    if not any("id" in row for row in table.rows):
        table.drop_columns(["id"])


def _fill_references(table: Table, kind: UploadKind) -> None:
    """In a training set, "references" is empty and "target" has the one reference."""
    table.add_column("references", [row.get("references") or [row.get("target")] for row in table.rows])


SUBMISSION = KnownFormat(
    name="a submission",
    maker="GEM",
    columns=("submission_name", "task", "value"),
    mappings={UploadKind.OUTPUTS: ColumnMapping.parse(["system=submission_name", "output=value"])},
    other_columns=("id",),
    prepare=_require_one_task,
    read=_read,
)

_AS_ITEMS = ColumnMapping.parse(["id=gem_id", "reference=references", "ignore=target"])

TEST_SET = KnownFormat(
    name="a test set",
    maker="GEM",
    columns=("gem_id", "target", "references"),
    mappings={UploadKind.ITEMS: _AS_ITEMS, UploadKind.REFERENCES: _AS_ITEMS},
    prepare=_fill_references,
)
