"""The generated_predictions.jsonl that LLaMA-Factory's subclass of Hugging Face's Trainer writes."""

from ...mapping import ColumnMapping
from ...schemas import ITEMS, OUTPUTS, UploadKind
from ...table import Table
from ..description import KnownFormat
from .records import has_named_roles


def _has_no_other_texts(table: Table) -> bool:
    """Beside a "source" or a "text", the label is more likely a class than a reference."""
    if any(ITEMS.is_name_of("source", column) for column in table.header if column != "prompt"):
        return False
    return not has_named_roles(table, OUTPUTS, "output") and not has_named_roles(table, ITEMS, "reference")


def _name_references(table: Table, kind: UploadKind) -> None:
    """Under this name they can show that the rows are in another order than the items."""
    table.add_column("reference", table.cells("label"))


_AS_ITEMS = ColumnMapping.parse(["reference=reference", "ignore=predict", "ignore=label"], ["layout=item-rows"])

PREDICTIONS = KnownFormat(
    name="predictions of LLaMA-Factory",
    maker="hiyouga",
    # Early releases wrote no "prompt".
    columns=("predict", "label"),
    mappings={
        UploadKind.ITEMS: _AS_ITEMS,
        UploadKind.REFERENCES: _AS_ITEMS,
        UploadKind.OUTPUTS: ColumnMapping.parse(["output=predict", "ignore=label"]),
    },
    confirm=_has_no_other_texts,
    prepare=_name_references,
)
