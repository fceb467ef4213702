"""Uploaded files wait in a folder of their own between the preview and storing."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from evalhub.common.outages import is_outage
from metrics.errors import InputError

_KEPT_SECONDS = 24 * 3600


class Stage:
    def __init__(self, key: uuid.UUID) -> None:
        self.key = key
        self.folder: Path = settings.HOME / "uploads" / key.hex

    @classmethod
    def create(cls) -> "Stage":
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

    def remember(self, form: dict[str, Any]) -> None:
        (self.folder / "form.json").write_text(json.dumps(form, default=str))

    def recall(self) -> dict[str, Any] | None:
        try:
            form: dict[str, Any] = json.loads((self.folder / "form.json").read_text())
        except FileNotFoundError:
            return None
        return form

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def temporary_stage() -> Iterator[Stage]:
    stage = Stage.create()
    try:
        yield stage
    finally:
        stage.discard()
