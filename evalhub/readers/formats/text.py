"""Bytes become text, and text becomes lines."""

from collections.abc import Iterator

import webencodings

from metrics.errors import InputError

from .. import limits
from ..schemas import Schema
from ..uploads import Upload


def decode(upload: Upload) -> str:
    """The bytes are let go, for their memory."""
    try:
        text: str = webencodings.decode(upload.data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise InputError(f"{upload.name}, line {line}: the text is not valid UTF-8. Save the file as UTF-8.") from None
    upload.data = b""
    offset = text.find("\0")
    if offset >= 0:
        line = text.count("\n", 0, offset) + 1
        raise InputError(
            f"{upload.name}, line {line}: there is a NUL character, which cannot be stored. "
            "Remove it, and save the file as UTF-8 text."
        )
    if not text:
        raise InputError(f"{upload.name}: the file is empty. Check that it was saved completely.")
    return text


def decode_records(upload: Upload) -> str:
    """The text of a CSV or JSON file, where a line end is layout and not part of a text."""
    text = decode(upload)
    if text.startswith("```"):
        raise InputError(f"{upload.name}, line 1: this is a Markdown code fence. Remove it and the closing one.")
    # Excel for Mac ends rows with CR.
    return text if "\n" in text else text.replace("\r", "\n")


def peek(upload: Upload, size: int) -> str:
    """The text of the first bytes, to see what the file is. `decode` refuses what is not valid in them."""
    text: str = webencodings.decode(upload.start(size), "utf-8", errors="replace")[0]
    return text


def peek_through(upload: Upload) -> Iterator[str]:
    """The same for the whole file, piece by piece."""
    decoder = webencodings.IncrementalDecoder("utf-8", errors="replace")
    for chunk in upload.chunks():
        yield decoder.decode(chunk)
    yield decoder.decode(b"", final=True)


def check_line_count(file: str, text: str, limit: int) -> None:
    """Refuse too many lines before the text is split into them."""
    count = text.count("\n")
    if not text.endswith("\n"):
        count += 1
    limits.check_count(file, count, limit, "lines")


def split_lines(text: str) -> list[str]:
    """Only LF and CRLF end a line. str.splitlines also splits at characters that real outputs contain."""
    lines = text.replace("\r\n", "\n").split("\n")
    # Cutting the text's last break off instead would copy it.
    if text.endswith("\n"):
        lines.pop()
    return lines


def row_limit(schema: Schema) -> int:
    """How many rows a file of this kind may have."""
    return limits.MAX_ITEMS if schema.one_row_per_item else limits.MAX_ROWS


def text_role(file: str, schema: Schema) -> str:
    """The role of text without a column name, where the kind of file has one."""
    if schema.text_role is None:
        raise InputError(
            f"{file}: this needs to be a table with the columns {schema.example_header}. "
            f"Give a .csv, .tsv, .xlsx, .json or .jsonl file with these names. {schema.header_advice}".rstrip()
        )
    return schema.text_role
