"""Tables in a zip, as JSON Lines beside a manifest: what archives and backups share."""

import base64
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import DatabaseError, connection, models

from metrics.errors import InputError

_MANIFEST = "manifest.json"

# What reading a zip that was cut short or edited can raise, down to the database's refusal of its rows.
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ValidationError,
    DatabaseError,
)


class Format(NamedTuple):
    """One kind of zip. Its description completes "this zip is not"."""

    name: str
    version: int
    description: str

    @contextmanager
    def opened(self, file: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
        """The zip and its manifest, to which a format may add keys. An error in the block is reported as damage."""
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = json.loads(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else {}
                if manifest.get("format") != self.name:
                    raise InputError(f"{file.name}: this zip is not {self.description}.")
                if manifest["version"] > self.version:
                    raise InputError(
                        f"{file.name} was written by evalhub {manifest['written_by']}. Upgrade to open it."
                    )
                yield archive, manifest
        except InputError:
            raise
        except FileNotFoundError:
            raise InputError(f"{file.name}: there is no such file. Check its name and folder.") from None
        except _SIGNS_OF_DAMAGE as error:
            raise InputError(
                f"{file.name}: the archive is damaged ({type(error).__name__}: {error}). Nothing was stored."
            ) from None


def _json_default(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime) else str(value)


@contextmanager
def one_moment() -> Iterator[None]:
    """Every read sees the same state, while raters and uploads go on."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        # Django's own transaction would take SQLite's write lock.
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def write_rows(
    archive: zipfile.ZipFile,
    name: str,
    query: models.QuerySet[Any],
    at_once: int,
    change: Callable[[dict[str, Any]], None] = lambda row: None,
) -> int:
    """Write the query as NAME.jsonl, passing each row through `change`. Returns the number of rows."""
    encode = json.JSONEncoder(ensure_ascii=False, default=_json_default).encode
    rows = query.values().iterator(at_once)
    count = 0
    with archive.open(f"{name}.jsonl", "w", force_zip64=True) as member:
        while chunk := list(islice(rows, at_once)):
            for row in chunk:
                change(row)
            member.write("".join(encode(row) + "\n" for row in chunk).encode())
            count += len(chunk)
    return count


def write_manifest(archive: zipfile.ZipFile, kind: Format, counts: dict[str, int], **more: Any) -> None:
    """`counts` has the number of rows in each file, by which a reader notices one that was cut short."""
    manifest = {"format": kind.name, "version": kind.version, "written_by": version("evalhub"), "rows": counts}
    archive.writestr(_MANIFEST, json.dumps(manifest | more, indent=1))


def stored_form(field: Any) -> Callable[[Any], Any]:
    """From a field's value in a file to what the database takes."""
    field = field.target_field if field.is_relation else field
    if isinstance(field, models.JSONField):
        return json.dumps
    if isinstance(field, models.BinaryField | models.DateTimeField | models.UUIDField):
        return lambda value: field.get_db_prep_save(field.to_python(value), connection)
    return lambda value: value
