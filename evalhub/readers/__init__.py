"""Read the files that users bring. Whatever cannot be read for certain raises InputError; see docs/files.md."""

from .documents import read_document
from .errors import UndecodedTextError, UnplacedColumnsError
from .fields import read_fields
from .items import ItemMappings, read_items
from .key_columns import item_columns
from .limits import MAX_ITEMS, MAX_TEXT_CHARACTERS, MAX_UPLOAD_BYTES
from .mapping import NO_MAPPING, ColumnMapping, Layout, MappingTexts, TextChoice
from .outputs import read_outputs
from .parsed import (
    Caution,
    Items,
    KeyNote,
    Outputs,
    RatingRow,
    RatingRows,
    References,
    ScoreRow,
    ScoreRows,
    SystemOutputs,
)
from .preferences import PreferenceRow, read_preferences
from .references import read_references
from .schemas import UploadKind
from .scores import read_ratings, read_scores
from .shapes import FileShape, describe_files

__all__ = [
    "MAX_ITEMS",
    "MAX_TEXT_CHARACTERS",
    "MAX_UPLOAD_BYTES",
    "NO_MAPPING",
    "Caution",
    "ColumnMapping",
    "FileShape",
    "ItemMappings",
    "Items",
    "KeyNote",
    "Layout",
    "MappingTexts",
    "Outputs",
    "PreferenceRow",
    "RatingRow",
    "RatingRows",
    "References",
    "ScoreRow",
    "ScoreRows",
    "SystemOutputs",
    "TextChoice",
    "UndecodedTextError",
    "UnplacedColumnsError",
    "UploadKind",
    "describe_files",
    "item_columns",
    "read_document",
    "read_fields",
    "read_items",
    "read_outputs",
    "read_preferences",
    "read_ratings",
    "read_references",
    "read_scores",
]
