"""AlpacaEval's model_outputs.json. Its rows have no ids, so they are matched by their instructions."""

from ...mapping import ColumnMapping
from ...schemas import ITEMS, OUTPUTS, UploadKind
from ...table import Table
from ..description import KnownFormat
from .records import has_named_roles


def _has_no_other_names(table: Table) -> bool:
    """With an "input" beside it, the instruction is only a part of the source."""
    names_systems = any(OUTPUTS.is_name_of("system", column) for column in table.header)
    return not names_systems and not has_named_roles(table, ITEMS, "source", "reference")


MODEL_OUTPUTS = KnownFormat(
    name="outputs for AlpacaEval",
    maker="Tatsu Lab",
    columns=("instruction", "output", "generator"),
    mappings={
        # The outputs in the test set's own file are a baseline's, and no references.
        UploadKind.ITEMS: ColumnMapping.parse(["source=instruction", "ignore=output", "ignore=generator"]),
        UploadKind.REFERENCES: ColumnMapping.parse(["reference=output", "ignore=generator"], ["layout=item-rows"]),
        UploadKind.OUTPUTS: ColumnMapping.parse(["system=generator", "output=output"]),
    },
    confirm=_has_no_other_names,
)
