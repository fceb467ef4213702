"""The results of OpenAI's Batch API, whose rows come in any order and carry the request's `custom_id`."""

from typing import Any

from ...failures import CUT_OFF, FAILED, FAILURE_COLUMNS, REFUSED, Generation, add_generations
from ...mapping import ColumnMapping
from ...parsed import Caution
from ...paths import FIRST_ROWS
from ...schemas import OUTPUTS, UploadKind
from ...table import Table
from ..description import KnownFormat
from .chats import content_text, failure_of
from .records import at, has_named_roles, list_at, word_at


def _holds_results(table: Table) -> bool:
    """A request that expired has an error and no response."""
    if has_named_roles(table, OUTPUTS, "output"):
        return False
    signs = ("response.body", "response.status_code", "error.code")
    return any(at(row, sign) for row in table.rows[:FIRST_ROWS] for sign in signs)


def _has_failed(result: dict[str, Any]) -> bool:
    has_error = result.get("error") or at(result, "response.body.error")
    return bool(has_error) or word_at(result, "response.status_code") not in ("200", "")


def _prepare(table: Table, kind: UploadKind) -> None:
    add_generations(table, "output", [_generation(result) for result in table.rows])
    if any(at(result, "response.body.choices.1") for result in table.rows):
        table.remarks.append(Caution("Took the first choice of each request, and ignored the others."))


def _generation(result: dict[str, Any]) -> Generation:
    if _has_failed(result):
        return Generation(None, FAILED)
    body = at(result, "response.body")
    if choice := at(body, "choices.0"):
        return _from_choice(choice)
    return _from_response(body)


def _from_choice(choice: Any) -> Generation:
    """The endpoints /v1/chat/completions and /v1/completions."""
    content = at(choice, "message.content") if at(choice, "message") else at(choice, "text")
    text = content_text(content, separator="")
    if at(choice, "message.refusal"):
        return Generation(text, REFUSED)
    return Generation(text, failure_of(word_at(choice, "finish_reason")))


def _from_response(body: Any) -> Generation:
    """The endpoint /v1/responses. Its `output` also lists the model's reasoning and its calls of tools."""
    messages = [entry for entry in list_at(body, "output") if at(entry, "type") == "message"]
    # Commentary is what a model says on its way to the answer.
    answers = [message for message in messages if at(message, "phase") != "commentary"]
    parts = [part for message in answers for part in list_at(message, "content")]
    text = content_text(parts, separator="")
    reason = word_at(body, "incomplete_details.reason")
    if reason == "content_filter" or any(at(part, "type") == "refusal" for part in parts):
        return Generation(text, REFUSED)
    status = word_at(body, "status")
    if status == "incomplete":
        return Generation(text, CUT_OFF)
    return Generation(text, None if status in ("completed", "") else FAILED)


RESULTS = KnownFormat(
    name="batch results",
    maker="OpenAI",
    columns=("custom_id", "response"),
    mappings={UploadKind.OUTPUTS: ColumnMapping.parse(["id=custom_id", "output=output"])},
    # Its "id" is the request's, and no item's.
    other_columns=FAILURE_COLUMNS,
    confirm=_holds_results,
    prepare=_prepare,
)
