"""Each file format becomes a Table. The extension chooses the format, unless the text is plainly JSON or markup."""

from collections.abc import Callable

from evalhub.common.controls import control
from metrics.errors import InputError

from .. import limits
from ..schemas import Schema
from ..table import Table
from ..uploads import Upload
from .counting import check_json_size, check_lines
from .delimited import read_delimited, unguard_names
from .json_records import read_json, read_json_lines
from .markup import MARKUP_SUFFIXES, WMT_XML, is_json, markup_name
from .parquet import read_parquet
from .plain import read_plain
from .text import row_limit
from .wmt_xml import read_wmt_xml
from .xlsx import read_xlsx

Reader = Callable[[Upload, Schema], Table]

_READERS: dict[str, Reader] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".tab": read_delimited,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".xlsx": read_xlsx,
    ".parquet": read_parquet,
    ".xml": read_wmt_xml,
}
# PyTorch's ".pt" is not here, because it also means Portuguese.
_OTHER_SUFFIXES = {
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".yaml", ".yml"),
    *(".xls", ".xlsb", ".xlsm", ".ods", ".numbers", ".arrow", ".feather", ".pkl", ".npy", ".npz"),
    *(".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".7z", ".rar", ".png", ".jpg", ".jpeg"),
}
_READ_FORMATS = "plain text, CSV, TSV, JSON, JSON Lines, XLSX, Parquet or WMT XML"
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "a rich text",
    b"PK\x03\x04": "a zip or Office",
    b"\xd0\xcf\x11\xe0": "an Office",
    b"\x1f\x8b": "a gzip",
    b"PAR1\x15": "a Parquet",
}


def read_table(upload: Upload, schema: Schema) -> Table:
    """A file that takes no mapping. Its columns have the roles that their names say."""
    table = read_columns(upload, schema)
    if not table.roles:
        named = [column for column in table.header if column not in table.unnamed_columns]
        table.roles = schema.match(table.file, named)
    unguard_names(table)
    return table


def read_columns(upload: Upload, schema: Schema) -> Table:
    """The file's header and rows. Only plain text and WMT XML come with roles."""
    refuse_other_formats(upload, allow_markup=is_taken_as_lines(upload, schema))
    reader = choose_reader(upload, schema)
    _check_size(upload, reader, row_limit(schema))
    table = reader(upload, schema)
    if not table.rows:
        raise InputError(f"{upload.name}: the file has no rows of data. Check that it was saved completely.")
    return table


def choose_reader(upload: Upload, schema: Schema) -> Reader:
    """It looks only at the file's name and its start."""
    if is_taken_as_lines(upload, schema):
        return read_plain
    reader = _READERS.get(upload.suffix, read_plain)
    is_text = reader in (read_plain, read_delimited)
    if schema.given_header:
        if not is_text:
            raise InputError(f"{upload.name}: only the columns of CSV, TSV and plain text can be named.")
        return read_delimited
    if is_text and is_json(upload):
        return read_json
    if is_text and markup_name(upload) == WMT_XML:
        return read_wmt_xml
    if reader is read_plain and schema.mapped_columns:
        # Such as Excel's "Unicode text", which is TSV under the name .txt.
        return read_delimited
    return reader


def is_taken_as_lines(upload: Upload, schema: Schema) -> bool:
    """Whether the user's word that each line is a text holds for this file. One whose columns are named is a table."""
    return schema.as_lines and not schema.given_header and _is_named_as_text(upload)


def advice_on_json_as_text(upload: Upload, schema: Schema) -> str:
    """For a text file that is read as JSON, though its lines may be a model's answers. Else it is empty."""
    if not (schema.text_role and _is_named_as_text(upload) and choose_reader(upload, schema) is read_json):
        return ""
    choice = control(
        "say --fill format=lines", on_page=f'give each as a string under "{schema.text_role}" in JSON Lines'
    )
    return f"The file was read as JSON, despite its name. If each whole line is one {schema.text_role}, {choice}."


def _is_named_as_text(upload: Upload) -> bool:
    return upload.suffix not in _READERS and upload.suffix not in MARKUP_SUFFIXES


def _check_size(upload: Upload, reader: Reader, most_rows: int) -> None:
    if reader is read_plain:
        check_lines(upload, limits.MAX_ITEMS)
    elif reader is read_delimited:
        check_lines(upload, limits.MAX_ROWS, most_rows)
    elif reader in (read_json, read_json_lines):
        check_json_size(upload, most_rows)


def is_other_format(upload: Upload) -> bool:
    """Whether only a known format's own reader could read the file."""
    try:
        refuse_other_formats(upload)
    except InputError:
        return True
    return False


def refuse_other_formats(upload: Upload, *, allow_markup: bool = False) -> None:
    """Refuse a file whose extension or first bytes show a format that is not read."""
    if upload.suffix in (".xlsx", ".parquet"):
        return
    if upload.suffix in _OTHER_SUFFIXES:
        problem = "a zip inside a zip is not read" if upload.suffix == ".zip" else f"{upload.suffix} files are not read"
        raise InputError(f"{upload.name}: {problem}. Unpack it, or save it as {_READ_FORMATS}.")
    start = upload.start(max(map(len, _SIGNATURES)))
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise InputError(
                f"{upload.name}: this is {kind} file, not text. Give it its usual extension, unpack it, or save it as "
                f"{_READ_FORMATS}."
            )
    if allow_markup:
        return
    markup = MARKUP_SUFFIXES.get(upload.suffix) or markup_name(upload)
    # WMT's XML does not always have the same root.
    may_be_wmt = markup == WMT_XML or (markup == "XML" and upload.suffix == ".xml")
    if markup and not may_be_wmt:
        raise InputError(f"{upload.name}: this is {markup}, which is not read. Save its texts as {_READ_FORMATS}.")
