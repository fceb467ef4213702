"""The logs of Inspect, as .json or .eval. The model is the system, and each epoch is a sample."""

from collections.abc import Iterable
from typing import Any

from metrics.errors import InputError

from ...failures import CUT_OFF, FAILED, FAILURE_COLUMNS, Failure, Generation, add_generations
from ...key_columns import key_text
from ...mapping import ColumnMapping
from ...parsed import Caution
from ...schemas import Schema, UploadKind
from ...table import Table
from ...uploads import Upload
from ...wording import quoted
from ..description import KnownFormat
from . import inspect_archive
from .chats import content_text, failure_of, prompt_text
from .records import at, entry_table, has_own_paths, json_object, list_at, whole_json, word_at

_FORMAT = "a log with a row for each sample"
# The transcript, which is most of a log, is let go.
_KEPT = ("id", "epoch", "input", "target", "output", "error", "limit", "metadata", "scores")
# Inspect's words where a provider gives no reason, and where an agent ends by submitting its answer.
_ORDINARY_STOPS = ("unknown", "tool_calls")
_LONGEST_NUMBER = 20
_ZIP = b"PK\x03\x04"


def _read(upload: Upload, schema: Schema) -> Table | None:
    if upload.suffix == ".eval" and upload.start(len(_ZIP)) == _ZIP:
        documents = (whole_json(member, schema, "eval", "id") for member in inspect_archive.members(upload))
        header = next(documents, None)
        return _table(upload, header, documents) if header else None
    if has_own_paths(schema, "samples"):
        return None
    log = json_object(upload, schema, "eval")
    if not log or at(log, "eval.task") is None or not {"version", "status"} <= log.keys():
        return None
    return _table(upload, log, list_at(log, "samples"))


def _table(upload: Upload, header: dict[str, Any], samples: Iterable[Any]) -> Table:
    rows = [{key: at(sample, key) for key in _KEPT} for sample in samples]
    if not rows:
        raise InputError(f"{upload.name}: the log has no samples. Run the task again without --no-log-samples.")
    # An archive has them in the order in which they finished.
    rows.sort(key=lambda row: (_sort_key(row["epoch"]), _sort_key(row["id"])))
    table = entry_table(upload, _FORMAT, rows, "sample")
    if model := at(header, "eval.model"):
        table.add_column("model", [model] * len(rows))
    status = word_at(header, "status") or "started"
    if status != "success":
        table.remarks.append(Caution(f"The run's status is {quoted(status)}, so the log may lack samples."))
    return table


def _sort_key(cell: Any) -> str:
    """As Inspect sorts its samples: numbers by their value, and texts by their letters."""
    text = key_text(cell)
    return text.zfill(_LONGEST_NUMBER) if text.isdecimal() else text


def _prepare(table: Table, kind: UploadKind) -> None:
    table.add_column("source", [prompt_text(cell) if isinstance(cell, list) else cell for cell in table.cells("input")])
    table.add_column("reference", table.cells("target"))
    if kind is UploadKind.OUTPUTS:
        _add_outputs(table)
        return
    first_rows: dict[str, int] = {}
    for row, item_id in enumerate(table.cells("id")):
        first_rows.setdefault(key_text(item_id), row)
    table.keep_rows(list(first_rows.values()))
    table.drop_columns(["model"])


def _add_outputs(table: Table) -> None:
    add_generations(table, "completion", [Generation(_completion(sample), _failure(sample)) for sample in table.rows])
    if len({key_text(epoch) for epoch in table.cells("epoch")}) > 1:
        table.add_column("sample", table.cells("epoch"))


def _completion(sample: dict[str, Any]) -> Any:
    """What Inspect's own scorers read. Early logs have only the message."""
    return at(sample, "output.completion") or content_text(at(sample, "output.choices.0.message.content"))


def _failure(sample: dict[str, Any]) -> Failure | None:
    if sample["error"] or at(sample, "output.error"):
        return FAILED
    # On tokens, messages or time.
    if sample["limit"]:
        return CUT_OFF
    reason = word_at(sample, "output.choices.0.stop_reason")
    return None if reason in _ORDINARY_STOPS else failure_of(reason)


LOG = KnownFormat(
    name="a log of Inspect",
    maker="UK AI Security Institute",
    columns=("id", "input", "target", "output"),
    mappings={
        UploadKind.ITEMS: ColumnMapping.parse(["source=source", "reference=reference"]),
        UploadKind.REFERENCES: ColumnMapping.parse(["reference=reference"]),
        UploadKind.OUTPUTS: ColumnMapping.parse(["output=completion"]),
    },
    # Inputs and targets show whether the ids mean the same items.
    other_columns=("id", "model", "sample", "source", "reference", *FAILURE_COLUMNS),
    confirm=lambda table: table.format == _FORMAT,
    prepare=_prepare,
    read=_read,
)
