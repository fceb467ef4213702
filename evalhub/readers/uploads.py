"""Paths and zip archives become named bytes, within one size limit."""

import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

from metrics.errors import InputError

from . import limits
from .wording import listed, printable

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
    """One file's bytes, from a path or from within a zip."""

    # As messages show it: "a.txt" or "archive.zip/a.txt".
    name: str
    # The name of a system or reference set that takes its name from this file.
    stem: str
    suffix: str
    data: bytes
    budget: Budget


def open_files(paths: Sequence[Path], budget: Budget) -> Iterator[Upload]:
    """Each file, and each file in a zip."""
    if not paths:
        raise InputError("No file was given. Choose at least one.")
    # Load first and parse later, so that an upload over the limit is refused before the work is done.
    uploads = []
    # A link keeps its own name.
    full_paths = [_spelled(str(path.parent.resolve() / path.name)) for path in paths]
    stems = _distinct_stems(full_paths)
    for path, full_path in zip(paths, full_paths, strict=True):
        own = _open_file(path, budget)
        stem = stems[full_path]
        has_named_folder = not _RANDOM_FOLDER.fullmatch(full_path.parent.name)
        if path.suffix.lower() != ".zip" and has_named_folder and stem != own[0].stem:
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
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(upload.data)) as archive:
            members = archive.infolist()
            upload.budget.unpack(upload.name, len(upload.data), sum(member.file_size for member in members))
            for member in members:
                spelled = member.filename.replace("\\", "/")
                path = PurePosixPath(spelled.lstrip("/"))
                if spelled.endswith("/") or any(part.startswith(".") or part == "__MACOSX" for part in path.parts):
                    continue
                # zipfile bounds what it inflates only for these two methods, and only when read() is given a size.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError
                with archive.open(member) as stream:
                    yield path, stream.read(member.file_size + 1)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError):
        raise InputError(
            f"{upload.name}: the file is damaged, has a password, uses an unusual compression, or is not a "
            f"{upload.suffix} file. Save it again as an ordinary {upload.suffix} file without a password."
        ) from None


def _spelled(path: str) -> PurePosixPath:
    # Under an ASCII locale Python spells other letters in a file name as surrogates.
    return PurePosixPath(os.fsencode(path).decode("utf-8", "replace"))


def _open_file(path: Path, budget: Budget) -> list[Upload]:
    spelled = _spelled(path.name)
    name = printable(spelled.name) or "."
    try:
        budget.require(name, path.stat().st_size)
        with path.open("rb") as stream:
            # A pipe has no size to check in advance.
            data = stream.read() if path.is_file() else stream.read(budget.left + 1)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file. Check its name and folder.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder. Give the files in it, or a zip of it.") from None
    except (OSError, ValueError):
        raise InputError(f"{name}: the file cannot be opened. Check its path and permissions.") from None
    budget.spend(name, len(data))
    upload = Upload(name, spelled.stem, spelled.suffix.lower(), data, budget)
    return _open_archive(upload) if upload.suffix == ".zip" else [upload]


def _open_archive(archive: Upload) -> list[Upload]:
    members = sorted(unzip(archive), key=lambda member: member[0])
    if not members:
        raise InputError(f"{archive.name}: the zip holds no files but hidden ones. Add the files and zip it again.")
    stems = _distinct_stems([path for path, _ in members])
    return [
        Upload(f"{archive.name}/{printable(str(path))}", stems[path], path.suffix.lower(), data, archive.budget)
        for path, data in members
    ]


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
