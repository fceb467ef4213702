"""A graph's files have fixed columns."""

from evalhub.readers import NO_MAPPING, ColumnMapping
from metrics.errors import InputError


def refuse_mapping(mapping: ColumnMapping) -> None:
    """Refuse --map, --fill and --where, which would otherwise be passed over in silence."""
    if mapping != NO_MAPPING:
        raise InputError(
            "--map, --fill and --where do not apply to graphs. Name an edge list's columns source and target, and "
            "keep only the rows that count."
        )
