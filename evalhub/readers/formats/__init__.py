"""Each file format becomes a Table. The file's extension chooses the format."""

from metrics.errors import InputError

from ..schemas import Schema
from ..table import Table
from ..uploads import Upload
from .delimited import read_delimited, unguard_names
from .json_records import read_json, read_json_lines
from .parquet import read_parquet
from .plain import read_plain
from .wmt_xml import read_wmt_xml
from .xlsx import read_xlsx

_READERS = {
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
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".htm", ".sgm", ".sgml", ".tmx", ".xliff", ".yaml", ".yml"),
    *(".xls", ".xlsb", ".xlsm", ".ods", ".numbers", ".arrow", ".feather", ".pkl", ".npy", ".npz"),
    *(".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".7z", ".rar", ".png", ".jpg", ".jpeg"),
}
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
    refuse_other_formats(upload)
    reader = _READERS.get(upload.suffix, read_plain)
    if schema.given_header:
        if reader not in (read_plain, read_delimited):
            raise InputError(f"{upload.name}: only the columns of CSV, TSV and plain text can be named.")
        reader = read_delimited
    elif reader is read_plain and schema.mapped_columns:
        # Such as Excel's "Unicode text", which is TSV under the name .txt.
        reader = read_delimited
    table = reader(upload, schema)
    if not table.rows:
        raise InputError(f"{upload.name}: the file has no rows of data. Check that it was saved completely.")
    return table


def refuse_other_formats(upload: Upload) -> None:
    """Refuse a file whose extension or first bytes show a format that is not read."""
    if upload.suffix in (".xlsx", ".parquet"):
        return
    if upload.suffix in _OTHER_SUFFIXES:
        problem = "a zip inside a zip is not read" if upload.suffix == ".zip" else f"{upload.suffix} files are not read"
    elif kind := next((kind for start, kind in _SIGNATURES.items() if upload.data.startswith(start)), None):
        problem = f"this is {kind} file, not text"
    else:
        return
    raise InputError(
        f"{upload.name}: {problem}. Unpack it, or save it as plain text, CSV, TSV, JSON, JSON Lines, XLSX, "
        "Parquet or WMT XML."
    )
