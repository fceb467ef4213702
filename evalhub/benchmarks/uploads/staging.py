"""Uploaded files wait in a folder of their own between the preview and storing."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from evalhub.common.outages import is_outage
from metrics.errors import InputError

_KEPT_SECONDS = 24 * 3600


class StagedUpload(TypedDict):
    """What a preview was made from, and for whom. It is kept as form.json beside the files."""

    user: int | None
    # The address of the upload's page.
    page: str
    # The form's values, with each file as its path.
    values: dict[str, Any]
    # The key of each of the benchmark's systems, by the label that it had.
    systems: dict[str, int]
    # The plan's.
    digest: str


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
        """The file keeps its name, which may name a system."""
        path = self.folder / uuid.uuid4().hex / Path(upload.name or "upload").name
        path.parent.mkdir()
        try:
            with path.open("wb") as file:
                file.writelines(upload.chunks())
        except OSError as error:
            if is_outage(error):
                raise
            raise InputError(f"{path.name} could not be saved: {error.strerror}.") from None
        return path

    def remember(self, upload: StagedUpload) -> None:
        """Keep it until the preview is confirmed, which another process may serve."""
        (self.folder / "form.json").write_text(json.dumps(upload, default=str))

    def recall(self) -> StagedUpload | None:
        """None once the upload has been stored, discarded or cleared away."""
        try:
            upload: StagedUpload = json.loads((self.folder / "form.json").read_text())
        except FileNotFoundError:
            return None
        return upload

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
