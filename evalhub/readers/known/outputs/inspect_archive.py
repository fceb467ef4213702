"""The .eval form of Inspect's logs: a zip with a JSON file for the run, and one for each sample."""

import copy
import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace

from metrics.errors import InputError
from metrics.extras import require_extra

from ... import limits
from ...uploads import Upload
from ...wording import printable

# The number of Zstandard among a zip's methods (APPNOTE 4.4.5). Python's zipfile knows it only from 3.14 on.
_ZSTANDARD = 93
# A run that has not finished has only the second, and the first releases wrote the third.
_HEADERS = ("header.json", "_journal/start.json", "start.json")


def members(upload: Upload) -> Iterator[Upload]:
    """The run's header and then each sample, one at a time. Nothing, if the zip is no such log."""
    try:
        with zipfile.ZipFile(io.BytesIO(upload.data)) as archive:
            # A sample that was run again is in the zip twice, and the last counts.
            by_name = {member.filename: member for member in archive.infolist()}
            header = next((by_name[name] for name in _HEADERS if name in by_name), None)
            if header is None:
                return
            samples = [each for name, each in by_name.items() if name.startswith("samples/") and name.endswith(".json")]
            limits.check_count(upload.name, len(samples), limits.MAX_ROWS, "samples")
            wanted = [header, *samples]
            upload.budget.unpack(upload.name, len(upload.data), sum(member.file_size for member in wanted))
            for member in wanted:
                data = _unpack(upload.name, archive, member)
                yield replace(upload.holding(data), name=f"{upload.name}/{printable(member.filename)}")
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError):
        raise InputError(
            f"{upload.name}: the log is damaged, or uses an unusual compression. "
            "Copy it again, or write it as JSON with: inspect log convert --to json"
        ) from None


def _unpack(file: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the size that the zip states, which has been counted."""
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    if member.compress_type != _ZSTANDARD:
        raise NotImplementedError
    require_extra("formats", f"{file}: reading a log that is compressed with Zstandard")
    import pyarrow

    # Told that a member is stored and has no checksum, zipfile hands over its packed bytes.
    packed = copy.copy(member)
    packed.compress_type = zipfile.ZIP_STORED
    packed.file_size = member.compress_size
    del packed.CRC
    data: bytes = pyarrow.decompress(archive.read(packed), member.file_size, codec="zstd", asbytes=True)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile
    return data
