"""Giving columns their roles: as the user says, else as a known format implies, else by their names."""

from dataclasses import replace

from evalhub.common.controls import control, fill_control
from metrics.errors import InputError

from .alignment import ItemIndex
from .column_patterns import expand_pattern
from .errors import UnplacedColumnsError
from .failures import caution_if_cut_off_taken
from .first_rows import check_first_rows, refuse_by_start
from .formats import advice_on_json_as_text, is_taken_as_lines, read_columns
from .formats.delimited import unguard_names
from .formats.starts import start_of
from .known import KnownFormat, formats_for, recognise
from .mapping import COLUMN_NAME, FIELD, IGNORE, NO_MAPPING, ColumnMapping
from .parsed import Caution
from .paths import require_path
from .reshaping import add_path_columns, fill_roles, group_references, keep_rows_where
from .schemas import Schema, UploadKind
from .table import SegmentTable, Table
from .uploads import Upload
from .wording import listed, quoted

_PREVIEW_BYTES = 1 << 18


def read_mapped_table(
    upload: Upload, schema: Schema, mapping: ColumnMapping = NO_MAPPING, index: ItemIndex | None = None
) -> Table:
    """The rows of an upload, in the one layout that its reader knows, with their roles.

    A large file's first rows are checked before the rest is read, also against the items if `index` has them.
    """
    _check_mapping(schema, mapping)
    expecting = _expecting(schema, mapping)
    refuse_by_start(upload, expecting, lambda start: _try_start(start, schema, mapping, index))
    table = read_unmapped_table(upload, schema, mapping)
    # A known format, or columns that the user names, leave no doubt that the file is meant as JSON.
    advice = advice_on_json_as_text(upload, expecting)
    if advice and not mapping.mapped_columns and not recognise(table, schema, mapping):
        table.format_advice = f" {advice}"
        table.remarks.append(Caution(advice))
    return _with_roles(table, schema, mapping)


def _try_start(start: Upload, schema: Schema, mapping: ColumnMapping, index: ItemIndex | None) -> int | None:
    """The number of rows. None where only the whole file tells what is right, as in a known format."""
    expecting = _expecting(schema, mapping)
    if _has_own_reader(start, expecting):
        return None
    table = read_columns(start, expecting)
    row_count = len(table.rows)
    if recognise(table, schema, mapping):
        return None
    try:
        table = _with_roles(table, schema, mapping)
    except InputError:
        # The rows or the paths that the user names may come later.
        if mapping.where or mapping.mapped_columns:
            return None
        raise
    check_first_rows(table, schema, index)
    return row_count


def _has_own_reader(start: Upload, schema: Schema) -> bool:
    try:
        return any(known.read and known.read(start, schema) for known in _possible_formats(start, schema))
    except InputError:
        return True


def _possible_formats(upload: Upload, schema: Schema) -> list[KnownFormat]:
    return [] if is_taken_as_lines(upload, schema) else formats_for(schema)


def _with_roles(table: Table, schema: Schema, mapping: ColumnMapping) -> Table:
    if isinstance(table, SegmentTable):
        if replace(mapping, layout=None, text=None, as_lines=False) != NO_MAPPING:
            controls = control("--map, --fill and --where", on_page="roles, texts and conditions")
            raise InputError(f"{table.file}: WMT XML has no columns, so {controls} do not apply to it.")
        return table

    known = recognise(table, schema, mapping)
    # The user's conditions come first, so that a format's checks see only the rows that count.
    keep_rows_where(table, mapping.where)
    applied = mapping.where
    if known:
        mapping = apply_format(table, schema, known, mapping)
        keep_rows_where(table, {name: values for name, values in mapping.where.items() if name not in applied})

    mapping = expand_pattern(table, schema, mapping)
    paths = {name: require_path(table, name) for name in mapping.mapped_columns}
    add_path_columns(table, list(paths.values()))
    columns = {role: [paths[name].name for name in names] for role, names in mapping.columns.items()}
    mapping = replace(mapping, columns=columns)
    unwanted = unwanted_columns(table, mapping, known)
    if schema.kind is UploadKind.OUTPUTS:
        caution_if_cut_off_taken(table, unwanted)
    table.drop_columns(unwanted)
    table.roles = assign_roles(table, schema, mapping)
    fill_roles(table, fills_with_column_names(table.roles, schema, mapping), schema.value_role)
    unguard_names(table)
    if "reference" in schema.roles:
        group_references(table, mapping.layout)
    return table


def offered_roles(schema: Schema) -> list[str]:
    """The roles that a mapping may name for this kind of upload."""
    if schema.kind in (UploadKind.ITEMS, UploadKind.FIELDS):
        return [*schema.roles, FIELD, IGNORE]
    return [*schema.roles, IGNORE]


def read_unmapped_table(upload: Upload, schema: Schema, mapping: ColumnMapping) -> Table:
    """The file's own columns. The names in the mapping and in the known formats help to find its header."""
    schema = _expecting(schema, mapping)
    start = start_of(upload, schema, _PREVIEW_BYTES) if schema.preview_rows else None
    if start and not _has_own_reader(start, schema):
        upload = start
    for known in _possible_formats(upload, schema):
        if known.read and (table := known.read(upload, schema)):
            return table
    return read_columns(upload, schema)


def _expecting(schema: Schema, mapping: ColumnMapping) -> Schema:
    return replace(
        schema,
        given_header=mapping.header or schema.given_header,
        as_lines=mapping.as_lines,
        mapped_columns=(*mapping.mapped_columns, *mapping.where),
        format_columns=frozenset(name for known in formats_for(schema) for name in known.columns),
    )


def apply_format(table: Table, schema: Schema, known: KnownFormat, mapping: ColumnMapping) -> ColumnMapping:
    """Run the format's hook on the table, and return the user's mapping together with the format's."""
    assert schema.kind is not None
    table.format = f"{table.format}, recognised as {known.name} ({known.maker})"
    if known.prepare:
        known.prepare(table, schema.kind)
    implied = known.mappings[schema.kind]
    if known.imply:
        implied = known.imply(table, schema.kind, mapping).over(implied)
    return mapping.over(implied)


def unwanted_columns(table: Table, mapping: ColumnMapping, known: KnownFormat | None) -> list[str]:
    """Those that the user or the format leaves out, so that they are no keys, fields or criteria."""
    wanted = mapping.without([IGNORE]).mapped_columns
    unwanted = list(mapping.columns.get(IGNORE, []))
    # As a field, a column with references inside it would show them even where they are hidden.
    references = mapping.columns.get("reference", [])
    unwanted += [column for column in table.header if any(path.startswith(f"{column}.") for path in references)]
    if known and known.other_columns is not None:
        unwanted += [column for column in table.header if column not in known.other_columns]
    return [column for column in unwanted if column not in wanted]


def assign_roles(table: Table, schema: Schema, mapping: ColumnMapping) -> dict[str, list[str]]:
    """The mapping's roles, and for the open ones the columns whose names say so."""
    open_roles = {role: names for role, names in schema.roles.items() if role not in mapping.roles}
    taken = {*mapping.mapped_columns, *table.unnamed_columns}
    free_columns = [column for column in table.header if column not in taken]
    roles = replace(schema, roles=open_roles).match(table.file, free_columns) | mapping.columns
    return {role: roles[role] for role in schema.roles if roles.get(role)}


def fills_with_column_names(
    roles: dict[str, list[str]], schema: Schema, mapping: ColumnMapping
) -> dict[str, list[str]]:
    """The mapping's texts. Unless they tell the columns of outputs or scores apart, the columns' names do."""
    value_columns = mapping.columns.get(schema.value_role or "", [])
    others = [own for role, own in (roles | mapping.fills).items() if role != schema.value_role]
    if not value_columns or any(len(own) > 1 or COLUMN_NAME in own for own in others):
        return mapping.fills
    open_roles = [role for role in schema.naming_roles if role not in roles and role not in mapping.fills]
    if len(value_columns) == 1:
        # A lone column such as "fluency" names its criterion, and one such as "score" does not.
        is_telling = schema.value_role == "score" and not schema.is_name_of("score", value_columns[0])
        open_roles = [role for role in open_roles if is_telling and role in ("criterion", "metric")]
    elif not open_roles:
        raise UnplacedColumnsError(
            f"Nothing tells the columns {listed(value_columns)} apart. Say what their names are, such as "
            f"{fill_control(schema.naming_roles[-1], COLUMN_NAME)}."
        )
    return mapping.fills | {role: [COLUMN_NAME] for role in open_roles[:1]}


def _check_mapping(schema: Schema, mapping: ColumnMapping) -> None:
    for given, offered in ((mapping.columns, offered_roles(schema)), (mapping.fills, list(schema.roles))):
        for role in given:
            if role not in offered:
                raise InputError(
                    f"There is no role {quoted(role)} in a file of {schema.kind}. "
                    f"The roles are {listed(offered, len(offered))}."
                )
    if mapping.layout and "reference" not in schema.roles:
        raise InputError(f"The layout {mapping.layout} is for items and references, and not for {schema.kind}.")
