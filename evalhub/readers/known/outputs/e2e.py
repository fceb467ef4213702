"""The CSV files of the E2E NLG Challenge: a meaning representation (MR), and a row for each of its references."""

import re

from ...key_columns import key_text
from ...mapping import ColumnMapping
from ...paths import FIRST_ROWS, require_path
from ...schemas import ITEMS, UploadKind
from ...table import Table
from ..description import KnownFormat
from .records import has_named_roles

# As in "name[Blue Spice], eatType[pub]".
_ATTRIBUTE = re.compile(r"[\w ]+\[[^\[\]]*\]")


def _holds_attributes(table: Table) -> bool:
    if has_named_roles(table, ITEMS, "id", "source"):
        return False
    path = require_path(table, "mr")
    return any(_ATTRIBUTE.match(key_text(path.value(row))) for row in table.rows[:FIRST_ROWS])


def _holds_only_attributes(table: Table) -> bool:
    return len(table.header) == 1 and _holds_attributes(table)


def _drop_corrections(table: Table, kind: UploadKind) -> None:
    """The cleaned release has two more columns, which differ between the rows of one MR."""
    table.drop_columns(["fixed", "orig_mr"])


WITH_REFERENCES = KnownFormat(
    name="a data set of the E2E NLG Challenge",
    maker="Heriot-Watt University",
    columns=("mr", "ref"),
    mappings={
        UploadKind.ITEMS: ColumnMapping.parse(["source=mr", "reference=ref"], ["layout=reference-rows"]),
        UploadKind.REFERENCES: ColumnMapping.parse(["reference=ref"], ["layout=reference-rows"]),
    },
    confirm=_holds_attributes,
    prepare=_drop_corrections,
)
WITHOUT_REFERENCES = KnownFormat(
    name="the test set of the E2E NLG Challenge",
    maker="Heriot-Watt University",
    columns=("MR",),
    mappings={UploadKind.ITEMS: ColumnMapping.parse(["source=MR"])},
    confirm=_holds_only_attributes,
)
