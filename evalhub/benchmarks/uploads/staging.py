"""Uploaded files wait in a folder of their own between the preview and storing."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from evalhub.benchmarks.uploads.folders import folders_of
from evalhub.common.outages import is_outage
from metrics.errors import InputError

_KEPT_SECONDS = 24 * 3600
# No folder of the user's starts with a dot.
_STATE_FILE = ".state.json"


class Stage:
    """The folder of one upload."""

    def __init__(self, key: uuid.UUID) -> None:
        self.key = key
        self.folder: Path = settings.HOME / "uploads" / key.hex

    @classmethod
    def create(cls) -> "Stage":
        """A new, empty one. It also clears away those that were abandoned a day ago."""
        stage = cls(uuid.uuid4())
        stage.folder.mkdir(mode=0o700, parents=True)
        for folder in stage.folder.parent.iterdir():
            # Another request may be removing the same folder.
            try:
                if folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(folder)
            except FileNotFoundError:
                continue
        return stage

    def save(self, upload: "UploadedFile[Any]") -> Path:
        """The file keeps its name, which may name a system, and any folders that came with it."""
        name = Path(upload.name or "upload").name
        folders = folders_of(upload)
        path = self.folder.joinpath(*folders, name)
        try:
            # A file whose stem is taken in its folder waits alone too, so that it can be given another extension.
            if not folders or any(other.stem == path.stem for other in path.parent.glob("*")):
                path = self.folder / uuid.uuid4().hex / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(upload.chunks())
        except OSError as error:
            if is_outage(error):
                raise
            raise InputError(f"{path.name} could not be saved: {error.strerror}.") from None
        return path

    def remember(self, state: str) -> None:
        """Keep it until the preview is answered, which another process may serve."""
        draft = self.folder / f".{uuid.uuid4().hex}"
        # The upload may have been discarded while this preview was made.
        with suppress(FileNotFoundError):
            draft.write_text(state, encoding="utf-8")
            draft.replace(self.folder / _STATE_FILE)

    def recall(self) -> str:
        """Raises FileNotFoundError once the upload has been stored, discarded or cleared away."""
        return (self.folder / _STATE_FILE).read_text(encoding="utf-8")

    def discard(self) -> None:
        """Delete the folder, if it is still there."""
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def temporary_stage() -> Iterator[Stage]:
    """For an endpoint, which previews or stores within one request."""
    stage = Stage.create()
    try:
        yield stage
    finally:
        stage.discard()
