"""The files of other tools, which are read without options. Each is a `KnownFormat` in one of the two packages."""

from ..mapping import ColumnMapping
from ..paths import find_path
from ..schemas import Schema
from ..table import Table
from . import judgments, outputs
from .description import KnownFormat

__all__ = ["KNOWN_FORMATS", "KnownFormat", "formats_for", "recognise"]

# The first that describes a file is taken.
KNOWN_FORMATS = (*outputs.FORMATS, *judgments.FORMATS)


def formats_for(schema: Schema) -> list[KnownFormat]:
    """Those that this kind of upload can be in."""
    return [known for known in KNOWN_FORMATS if schema.kind in known.mappings]


def recognise(table: Table, schema: Schema, mapping: ColumnMapping) -> KnownFormat | None:
    """The table's format, if it has one and the user's mapping leaves it something to say."""
    known = next((known for known in formats_for(schema) if known.describes(table)), None)
    if known is None or schema.kind is None:
        return None
    if known.imply:
        return known
    implied = known.mappings[schema.kind].roles
    # A format's hook may add the very columns that the user has chosen in a preview.
    has_all_columns = all(find_path(table, name, table.rows) for name in mapping.mapped_columns)
    is_settled = bool(implied) and implied <= mapping.roles and has_all_columns
    return None if is_settled else known
