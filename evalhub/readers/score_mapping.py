"""`evalhub score` has one --map, --fill and --where for the items and the outputs together."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .mapping import FIELD, IGNORE, ColumnMapping
from .schemas import ITEMS, OUTPUTS, UploadKind, plain_name
from .shapes import describe_files

# Items and outputs can both have these.
_COMMON_ROLES = ("id", IGNORE)
_ITEM_ROLES = {*ITEMS.roles, FIELD} - set(_COMMON_ROLES)


class ScoreMappings(NamedTuple):
    """The part for `read_items`, and the part for `read_outputs`."""

    items: ColumnMapping
    outputs: ColumnMapping


def divide_mapping(
    mapping: ColumnMapping, outputs: Sequence[Path], item_files: Sequence[Path], item_kind: UploadKind
) -> ScoreMappings:
    """A role goes to the files that can have it. An id, an ignored column or a condition goes to those with its column.

    `item_files` are those that `read_items` gives such common roles, and `item_kind` is what it reads them as.
    """
    for_items = replace(mapping.only(_ITEM_ROLES), layout=mapping.layout)
    for_outputs = replace(mapping.without(_ITEM_ROLES), layout=None)
    if not _header_is_for_outputs(mapping):
        for_items = replace(for_items, header=mapping.header)
        for_outputs = replace(for_outputs, header=())
    common = mapping.only(_COMMON_ROLES)
    if not common.mapped_columns and not mapping.where:
        return ScoreMappings(for_items, for_outputs)

    reaching_item_files = replace(for_items.only(["source"]), header=for_items.header)
    item_columns = _columns(item_files, item_kind, reaching_item_files)
    output_columns = _columns(outputs, UploadKind.OUTPUTS, for_outputs.without(_COMMON_ROLES))

    def is_for_items(name: str) -> bool:
        return _has(item_columns, name)

    def is_for_outputs(name: str) -> bool:
        # The outputs' reader refuses a column that no file has.
        return _has(output_columns, name) or not is_for_items(name)

    item_roles = dict(for_items.columns)
    output_roles = dict(for_outputs.columns)
    for role, names in common.columns.items():
        if own := [name for name in names if is_for_items(name)]:
            item_roles[role] = own
            output_roles[role] = [name for name in names if is_for_outputs(name)]
            if not output_roles[role]:
                del output_roles[role]
    item_conditions = {name: values for name, values in mapping.where.items() if is_for_items(name)}
    output_conditions = {name: values for name, values in mapping.where.items() if is_for_outputs(name)}
    return ScoreMappings(
        replace(for_items, columns=item_roles, where=item_conditions),
        replace(for_outputs, columns=output_roles, where=output_conditions),
    )


def _header_is_for_outputs(mapping: ColumnMapping) -> bool:
    """Whether the names given for a file without a header include that of an output."""
    mapped = mapping.columns.get("output", [])
    return any(name in mapped or OUTPUTS.is_name_of("output", name) for name in mapping.header)


def _columns(files: Sequence[Path], kind: UploadKind, mapping: ColumnMapping) -> set[str]:
    # A pipe can be read only once.
    regular = [file for file in files if file.is_file()]
    if not regular:
        return set()
    return {column for shape in describe_files(regular, kind, mapping) for column in shape.columns}


def _has(columns: set[str], name: str) -> bool:
    """Whether the name is that of one of the columns, or a path into one."""
    return any(plain_name(name) == plain_name(column) or name.startswith(f"{column}.") for column in columns)
