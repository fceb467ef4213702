"""The samples that lm-evaluation-harness writes with --log_samples."""

from typing import Any

from ...mapping import ColumnMapping
from ...parsed import Caution
from ...schemas import UploadKind
from ...table import Table
from ...wording import quoted
from ..description import KnownFormat


def _prepare(table: Table, kind: UploadKind) -> None:
    _keep_first_filter(table)
    table.add_column("id", table.cells("doc_id"))
    table.add_column("source", [_prompt(table, row) for row in range(len(table.rows))])
    table.add_column("reference", table.cells("target"))


def _keep_first_filter(table: Table) -> None:
    """A task with several filters logs each document once for each."""
    filters = [str(name or "") for name in table.cells("filter")]
    if len(set(filters)) > 1:
        table.keep_rows([row for row, name in enumerate(filters) if name == filters[0]])
        table.remarks.append(Caution(f"Took the filter {quoted(filters[0])}, and ignored the others."))


def _prompt(table: Table, row: int) -> Any:
    sample = table.rows[row]
    try:
        (request,) = sample["arguments"].values()
        # A task that ranks choices has a continuation in place of settings, and an answer for each choice.
        if isinstance(request["arg_1"], dict) and len(sample["filtered_resps"]) == 1:
            return request["arg_0"]
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    raise table.refusal(row, "this sample has no generated text. Only the logs of generate_until tasks do.")


SAMPLES = KnownFormat(
    name="a log of lm-evaluation-harness",
    maker="EleutherAI",
    columns=("doc_id", "filtered_resps", "arguments"),
    mappings={
        UploadKind.ITEMS: ColumnMapping.parse(["id=id", "source=source", "reference=reference"]),
        UploadKind.REFERENCES: ColumnMapping.parse(["id=id", "reference=reference"]),
        UploadKind.OUTPUTS: ColumnMapping.parse(["id=id", "output=filtered_resps.0"]),
    },
    # Prompts and targets show whether the ids mean the same items.
    other_columns=("source", "reference"),
    prepare=_prepare,
)
