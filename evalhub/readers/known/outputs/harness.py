"""The samples that lm-evaluation-harness writes with --log_samples."""

from typing import Any

from evalhub.common.controls import where_control

from ... import cells
from ...key_columns import key_text
from ...mapping import ColumnMapping
from ...parsed import Caution
from ...schemas import UploadKind
from ...table import Table
from ...wording import listed, quoted
from ..description import KnownFormat
from .chats import prompt_text
from .records import at, list_at


def _prepare(table: Table, kind: UploadKind) -> None:
    _keep_first_filter(table)
    table.add_column("id", table.cells("doc_id"))
    table.add_column("source", [_prompt(table, row) for row in range(len(table.rows))])
    table.add_column("reference", [_references(sample) for sample in table.rows])


def _keep_first_filter(table: Table) -> None:
    """A task with several filters logs each document once for each."""
    filters = [key_text(name) for name in table.cells("filter")]
    first, *others = dict.fromkeys(filters)
    if others:
        table.keep_rows([row for row, name in enumerate(filters) if name == first])
        table.remarks.append(
            Caution(
                f"Took the filter {quoted(first)}, and ignored {listed(others)}. "
                f"Choose with {where_control('filter', 'NAME')}."
            )
        )


def _prompt(table: Table, row: int) -> Any:
    sample = table.rows[row]
    prompt = at(sample, "arguments.gen_args_0.arg_0")
    settings = at(sample, "arguments.gen_args_0.arg_1")
    if prompt is None:
        # Early releases wrote each request as a list.
        prompt = at(sample, "arguments.0.0")
        settings = at(sample, "arguments.0.1")
    # A task that ranks choices has a continuation in place of settings, and an answer for each choice.
    if not isinstance(settings, dict) or len(list_at(sample, "filtered_resps")) != 1:
        raise table.refusal(row, "this sample has no generated text. Only the logs of generate_until tasks do.")
    if not isinstance(prompt, list):
        return prompt
    # For a chat API it is the messages, or a list of one text that spells them as JSON.
    is_spelled = isinstance(at(prompt, "0"), str)
    messages = list_at(prompt, "0") if is_spelled else prompt
    return prompt_text(messages) if messages else prompt


def _references(sample: dict[str, Any]) -> Any:
    """The harness writes str(target), so a list of right answers arrives as Python prints it."""
    target = sample.get("target")
    if not isinstance(target, str) or not cells.looks_like_list(target):
        return target
    # In a task about code, the one right answer can itself spell a list. The document then has it as a text.
    document = sample.get("doc")
    if isinstance(document, dict) and target in document.values():
        return [target]
    answers = cells.parse_list(target)
    return target if answers is None else answers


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
