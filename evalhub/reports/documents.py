"""Whether conclusions are to hold for new documents, or for the ones at hand."""

from evalhub.common.wording import counted
from evalhub.reports.options.base import Documents

# So few say little about new ones.
_FEW_DOCUMENTS = 20


def holds_for_new(document_count: int, asked: Documents | None) -> bool:
    """Whether whole documents count as drawn by chance. Otherwise single items do."""
    if asked is None:
        return document_count >= _FEW_DOCUMENTS
    return asked == "new"


def only_for_these(document_count: int) -> str:
    """The caveat on a conclusion that takes the documents as given."""
    return f"That holds for the {counted(document_count, 'document')} at hand, and need not for new ones."
