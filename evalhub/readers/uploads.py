"""Paths, zip archives and gzipped files become named bytes, within one size limit."""

import gzip
import io
import os
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Self, cast

from metrics.errors import InputError

from . import limits
from .wording import listed, printable

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_CHUNK_BYTES = 1 << 20
# A file from a browser or the API waits alone in such a folder, whose name is none of the user's.
_RANDOM_FOLDER = re.compile(r"[0-9a-f]{32}")


class Budget:
    """The unpacked bytes of one upload, which all its files and archives share."""

    def __init__(self) -> None:
        self.left = limits.MAX_UPLOAD_BYTES

    def require(self, name: str, size: int) -> None:
        """Refuse the upload unless so many bytes are left."""
        if size > self.left:
            raise InputError(
                f"{name}: the upload is larger than the limit of {limits.MAX_UPLOAD_BYTES / 1e6:g} MB, unpacked. "
                "Split it into smaller uploads."
            )

    def spend(self, name: str, size: int) -> None:
        """Count so many bytes, or refuse the upload."""
        self.require(name, size)
        self.left -= size

    def unpack(self, name: str, packed: int, unpacked: int) -> None:
        """Count an archive's contents in place of the archive."""
        self.left += packed
        self.spend(name, unpacked)


@dataclass
class Upload:
    """One file, from a path or from within a zip. Nothing is read or unpacked until it is asked for."""

    # As messages show it: "a.txt" or "archive.zip/a.txt.gz".
    name: str
    # The name of a system or reference set that takes its name from this file.
    stem: str
    # That of "a.txt.gz" is ".txt".
    suffix: str
    open: Opener
    budget: Budget
    # In bytes, which the budget has counted. That of a gzipped file is None until it has been read to its end.
    size: int | None

    @cached_property
    def data(self) -> bytes:
        """The whole file. Its reader sets this to b"" once it is done, for the memory."""
        if self.size is None:
            # Measured first, so that a small file that unpacks beyond the limit is never held.
            for _ in self.chunks():
                pass
        assert self.size is not None
        # Asking for a byte more reaches the end, where an archive's checksum is compared.
        return self.start(self.size + 1)

    def start(self, size: int) -> bytes:
        """At most so many bytes, without reading the rest."""
        with self.open() as stream:
            return stream.read(size)

    def chunks(self) -> Iterator[bytes]:
        """The file piece by piece. It is refused as soon as it passes the size limit."""
        size = 0
        with self.open() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                if self.size is None:
                    self.budget.require(self.name, size)
                yield chunk
        if self.size is None:
            self.budget.spend(self.name, size)
            self.size = size

    def holding(self, data: bytes) -> Self:
        """A file of the same name with these bytes, which do not count towards the upload's size."""
        return replace(self, open=partial(io.BytesIO, data), budget=Budget(), size=len(data))


def open_files(paths: Sequence[Path], budget: Budget) -> Iterator[Upload]:
    """Each file, and each file in a zip."""
    if not paths:
        raise InputError("No file was given. Choose at least one.")
    # Open all first and parse later, so that an upload over the limit is refused before the work is done.
    uploads = []
    # A link keeps its own name.
    full_paths = [_without_gz(_spelled(str(path.parent.resolve() / path.name))) for path in paths]
    stems = _distinct_stems(full_paths)
    for path, full_path in zip(paths, full_paths, strict=True):
        own = _open_file(path, budget)
        stem = stems[full_path]
        has_named_folder = not _RANDOM_FOLDER.fullmatch(full_path.parent.name)
        if full_path.suffix.lower() != ".zip" and has_named_folder and stem != own[0].stem:
            folders = stem.removesuffix(f"/{own[0].stem}")
            own[0].name = f"{printable(folders)}/{own[0].name}"
            own[0].stem = stem
        uploads += own
    del own
    # Each is let go once it has been read, for its memory.
    uploads.reverse()
    while uploads:
        yield uploads.pop()


def open_one_file(path: Path, budget: Budget) -> Upload:
    """A file, or the only file in a zip."""
    uploads = _open_file(path, budget)
    if len(uploads) > 1:
        names = listed([upload.name for upload in uploads])
        raise InputError(f"{printable(path.name)}: one file is needed here, but the zip holds {names}. Give only one.")
    return uploads[0]


def unzip(upload: Upload) -> Iterator[tuple[PurePosixPath, bytes]]:
    """The files of a zip or an XLSX workbook, without folders and hidden files."""
    for path, member in zip_members(upload):
        if not _is_hidden(path):
            yield path, member.data


def _is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def zip_members(upload: Upload) -> list[tuple[PurePosixPath, Upload]]:
    """Every file, hidden or not, and still packed. Their sizes count towards the limit in place of the archive's."""
    import zipfile

    with _refusing_damage(upload):
        archive = zipfile.ZipFile(io.BytesIO(upload.data))
    upload.budget.unpack(upload.name, len(upload.data), sum(member.file_size for member in archive.infolist()))
    members = []
    for member in archive.infolist():
        spelled = member.filename.replace("\\", "/")
        path = PurePosixPath(spelled.lstrip("/"))
        if spelled.endswith("/"):
            continue
        name = f"{upload.name}/{printable(str(path))}"
        opener = partial(_open_member, upload, archive, member)
        members.append((path, Upload(name, path.stem, path.suffix.lower(), opener, upload.budget, member.file_size)))
    return members


@contextmanager
def _open_member(upload: Upload, archive: "ZipFile", member: "ZipInfo") -> Iterator[IO[bytes]]:
    import zipfile

    with _refusing_damage(upload):
        # zipfile bounds what it inflates only for these two methods, and only when read() is given a size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError
        with archive.open(member) as stream:
            yield stream


@contextmanager
def _refusing_damage(archive: Upload) -> Iterator[None]:
    import zipfile

    try:
        yield
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError):
        raise InputError(
            f"{archive.name}: the file is damaged, has a password, uses an unusual compression, or is not a "
            f"{archive.suffix} file. Save it again as an ordinary {archive.suffix} file without a password."
        ) from None


def _without_gz(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _gunzipped(upload: Upload) -> Upload:
    """What a file named .gz holds. Any other file stays as it is."""
    if upload.suffix != ".gz":
        return upload
    assert upload.size is not None
    upload.budget.unpack(upload.name, upload.size, 0)
    inner = PurePosixPath(upload.stem)
    return Upload(upload.name, inner.stem, inner.suffix.lower(), partial(_open_gzip, upload), upload.budget, None)


@contextmanager
def _open_gzip(packed: Upload) -> Iterator[IO[bytes]]:
    with packed.open() as stream:
        try:
            with gzip.GzipFile(fileobj=stream, mode="rb") as unpacked:
                yield cast(IO[bytes], unpacked)
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise InputError(
                f"{packed.name}: the file is damaged, was cut short, or is not gzipped. Pack it again, or take .gz off "
                "its name if it is already unpacked."
            ) from None


def _spelled(path: str) -> PurePosixPath:
    # Under an ASCII locale Python spells other letters in a file name as surrogates.
    return PurePosixPath(os.fsencode(path).decode("utf-8", "replace"))


def _open_file(path: Path, budget: Budget) -> list[Upload]:
    spelled = _spelled(path.name)
    name = printable(spelled.name) or "."
    opener: Opener = partial(_open_path, name, path)
    with opener() as stream:
        size = path.stat().st_size
        if not path.is_file():
            # A pipe has no size to check in advance, and can be read only once.
            data = stream.read(budget.left + 1)
            size = len(data)
            opener = partial(io.BytesIO, data)
    budget.spend(name, size)
    upload = _gunzipped(Upload(name, spelled.stem, spelled.suffix.lower(), opener, budget, size))
    return _open_archive(upload) if upload.suffix == ".zip" else [upload]


@contextmanager
def _open_path(name: str, path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as stream:
            yield stream
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file. Check its name and folder.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder. Give the files in it, or a zip of it.") from None
    except (OSError, ValueError):
        raise InputError(f"{name}: the file cannot be opened. Check its path and permissions.") from None


def _open_archive(archive: Upload) -> list[Upload]:
    members = [(path, member) for path, member in zip_members(archive) if not _is_hidden(path)]
    members.sort(key=lambda member: member[0])
    if not members:
        raise InputError(f"{archive.name}: the zip holds no files but hidden ones. Add the files and zip it again.")
    stems = _distinct_stems([_without_gz(path) for path, _ in members])
    return [replace(_gunzipped(member), stem=stems[_without_gz(path)]) for path, member in members]


def _distinct_stems(paths: list[PurePosixPath]) -> dict[PurePosixPath, str]:
    """Files that share a stem are named by the folders that tell them apart, and the stem too if that is not enough."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.stem].append(path)
    stems = {}
    for stem, group in namesakes.items():
        levels = zip(*(path.parent.parts for path in group), strict=False)
        shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
        for path in group:
            stems[path] = "/".join(path.parent.parts[shared:]) or stem
    uses = Counter(stems.values())
    for path, name in stems.items():
        if uses[name] > 1 and name != path.stem:
            stems[path] = f"{name}/{path.stem}"
    return stems
