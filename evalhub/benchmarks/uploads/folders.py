"""Django keeps only the last part of an uploaded file's name. Its folders can tell equal names apart."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http.multipartparser import MultiPartParser

_FOLDERS = "folders"
_MOST_FOLDERS = 8


def folders_of(upload: "UploadedFile[Any]") -> list[str]:
    """The folders that the client sent before the file's name. None is hidden, or leads upwards."""
    sent = str((upload.content_type_extra or {}).get(_FOLDERS, ""))
    parts = sent.replace("\\", "/").split("/")[:-1]
    # The colon is that of a drive, as in C:.
    usable = [part for part in parts if part and part.isprintable() and not part.startswith(".") and ":" not in part]
    return usable[-_MOST_FOLDERS:]


class _FolderKeepingParser(MultiPartParser):
    """Notes each file's whole name beside its content type."""

    _files: Any
    _whole_name = ""

    def sanitize_file_name(self, file_name: str) -> str | None:
        self._whole_name = file_name
        return super().sanitize_file_name(file_name)

    def handle_file_complete(self, old_field_name: str, counters: list[int]) -> None:
        super().handle_file_complete(old_field_name, counters)
        for upload in self._files.getlist(old_field_name)[-1:]:
            upload.content_type_extra[_FOLDERS] = self._whole_name


class FolderKeepingHandler(FileUploadHandler):
    """The first of FILE_UPLOAD_HANDLERS. It has the body parsed for the others, and takes no file itself."""

    def handle_raw_input(
        self, input_data: Any, META: Any, content_length: int, boundary: Any, encoding: str | None = None
    ) -> Any:
        assert self.request is not None
        others = [handler for handler in self.request.upload_handlers if handler is not self]
        return _FolderKeepingParser(META, input_data, others, encoding).parse()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None
