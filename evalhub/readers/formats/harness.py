"""The samples that lm-evaluation-harness writes with --log_samples."""

from dataclasses import replace
from typing import Any

from metrics.errors import InputError

from ..parsed import Caution
from ..schemas import Schema
from ..table import Table
from ..wording import quoted

KEYS = {"doc_id", "filtered_resps", "arguments"}


def _row(table: Table, at: int) -> dict[str, Any]:
    row = table.rows[at]
    try:
        (request,), (answer,) = row["arguments"].values(), row["filtered_resps"]
        prompt, settings = request["arg_0"], request["arg_1"]
    except (KeyError, TypeError, ValueError, AttributeError):
        settings = None
    # A task that ranks choices has a continuation here, and log-likelihoods for answers.
    if not isinstance(settings, dict):
        raise table.refusal(at, "this sample has no generated text. Only the logs of generate_until tasks do.")
    return {"id": row.get("doc_id"), "source": prompt, "reference": row.get("target"), "output": answer}


def from_harness(table: Table, schema: Schema) -> Table:
    """A task with several filters logs each document once for each. The first is kept."""
    filters = list(dict.fromkeys(str(row.get("filter", "")) for row in table.rows))
    kept = [at for at, row in enumerate(table.rows) if str(row.get("filter", "")) == filters[0]]
    if "id" not in schema.roles or not schema.roles.keys() & {"reference", "output"}:
        raise InputError(f"{table.file}: this is a log of lm-evaluation-harness, which holds items and outputs.")
    # Outputs keep their prompts and targets, which show whether the ids mean the same items.
    header = ["id", "source", "reference", "output"] if "output" in schema.roles else ["id", "source", "reference"]
    rows = [{role: row[role] for role in header} for row in (_row(table, at) for at in kept)]
    remarks: list[str] = [Caution(f"Took the filter {quoted(filters[0])}, and ignored the others.")] * (
        len(filters) > 1
    )
    own = {"header": header, "roles": schema.match(table.file, header), "lines": [table.lines[at] for at in kept]}
    return replace(table, format="JSON Lines of lm-evaluation-harness", rows=rows, remarks=remarks, **own)  # type: ignore[arg-type]
