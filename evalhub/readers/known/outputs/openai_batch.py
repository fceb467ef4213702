"""The results of OpenAI's Batch API, whose rows come in any order and carry the request's `custom_id`."""

from evalhub.common.controls import where_control

from ...key_columns import key_text
from ...mapping import ColumnMapping
from ...paths import CellPath
from ...schemas import UploadKind
from ...table import Table
from ...wording import quoted
from ..description import KnownFormat

_STATUS = CellPath("response", ("status_code",))


def _refuse_failed_requests(table: Table, kind: UploadKind) -> None:
    for row, result in enumerate(table.rows):
        if result.get("error") or key_text(_STATUS.value(result)) not in ("200", ""):
            raise table.refusal(
                row,
                f"the request {quoted(key_text(result.get('custom_id')))} failed, so it has no output. Run it again, "
                f"or make a partial upload of the others with {where_control(_STATUS.name, '200')}.",
            )


def _results(text_path: str) -> KnownFormat:
    return KnownFormat(
        name="batch results",
        maker="OpenAI",
        columns=("custom_id", text_path),
        mappings={UploadKind.OUTPUTS: ColumnMapping.parse(["id=custom_id", f"output={text_path}"])},
        # Its "id" is the request's, and no item's.
        other_columns=(),
        prepare=_refuse_failed_requests,
    )


CHAT_COMPLETIONS = _results("response.body.choices.0.message.content")
COMPLETIONS = _results("response.body.choices.0.text")
