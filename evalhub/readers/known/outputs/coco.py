"""COCO's captions, which are the items, and a system's results in the form that pycocoevalcap takes."""

from typing import Any

from metrics.errors import InputError

from ...mapping import ColumnMapping
from ...paths import FIRST_ROWS
from ...schemas import ITEMS, OUTPUTS, Schema, UploadKind
from ...table import Table
from ...uploads import Upload
from ..description import KnownFormat
from .records import at, entry_table, has_named_roles, has_own_paths, json_object, list_at, word_at


def _read(upload: Upload, schema: Schema) -> Table | None:
    """The captions file lists its images first, so its annotations may start megabytes in."""
    if has_own_paths(schema, "annotations"):
        return None
    document = json_object(upload, schema, "images") or json_object(upload, schema, "annotations")
    annotations = list_at(document, "annotations")
    if not any(at(each, "caption") and at(each, "image_id") is not None for each in annotations):
        return None
    file_names = {word_at(image, "id"): at(image, "file_name") for image in list_at(document, "images")}
    rows: list[dict[str, Any]] = []
    for annotation in annotations:
        if at(annotation, "caption") is None:
            raise InputError(f"{upload.name}, annotation {len(rows) + 1}: it has no caption. Add one, or remove it.")
        row = {"image_id": at(annotation, "image_id"), "caption": at(annotation, "caption")}
        if file_name := file_names.get(word_at(annotation, "image_id")):
            row["file_name"] = file_name
        rows.append(row)
    return entry_table(upload, "JSON", rows, "annotation")


def _is_coco(table: Table) -> bool:
    """COCO numbers its captions. A table with other ids, or with other texts, is somebody's own."""
    ids = [word_at(row, "id") for row in table.rows[:FIRST_ROWS]]
    if not all(caption_id.isdigit() for caption_id in ids if caption_id):
        return False
    return not has_named_roles(table, OUTPUTS, "output") and not has_named_roles(table, ITEMS, "source", "reference")


def _drop_caption_ids(table: Table, kind: UploadKind) -> None:
    table.drop_columns(["id"])


_AS_ITEMS = ColumnMapping.parse(["id=image_id", "reference=caption"], ["layout=reference-rows"])

CAPTIONS = KnownFormat(
    name="captions",
    maker="COCO",
    columns=("image_id", "caption"),
    mappings={
        UploadKind.ITEMS: _AS_ITEMS,
        UploadKind.REFERENCES: _AS_ITEMS,
        UploadKind.OUTPUTS: ColumnMapping.parse(["id=image_id", "output=caption"]),
    },
    confirm=_is_coco,
    prepare=_drop_caption_ids,
    read=_read,
)
