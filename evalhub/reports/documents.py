"""Whether conclusions are to hold for new documents, or for the ones at hand."""

from evalhub.common.wording import counted
from evalhub.reports.options.base import Documents

# So few say little about new ones.
_FEW_DOCUMENTS = 20


def holds_for_new(document_count: int, asked: Documents | None) -> bool:
    """Then whole documents count as drawn by chance, and else single items do."""
    return asked == "new" or (asked is None and document_count >= _FEW_DOCUMENTS)


def only_for_these(document_count: int) -> str:
    return f"That holds for the {counted(document_count, 'document')} at hand, and need not for new ones."
