"""The base of every upload's form, and its fields for files."""

from typing import Any, ClassVar

from django import forms

from evalhub.readers import MAX_UPLOAD_BYTES, ColumnMapping, ItemMappings, UploadKind


class _ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class OneFile(forms.FileField):
    """A file, which the page refuses before sending it if it is too large."""

    widget = forms.FileInput

    def __init__(self, **arguments: Any) -> None:
        # The readers have the better message for an empty file.
        super().__init__(allow_empty_file=True, **arguments)
        self.widget.attrs["data-most-bytes"] = MAX_UPLOAD_BYTES


class ManyFiles(OneFile):
    """Its cleaned value is a list of files."""

    widget = _ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> Any:
        if not data:
            # This refuses a required field.
            super().clean(None)
            return []
        return [OneFile.clean(self, file) for file in data]


class UploadForm(forms.Form):
    """Its fields are named after the arguments of the function that plans the upload."""

    title: ClassVar[str]
    introduction: ClassVar[str]
    # A further sentence, without its full stop, which leads to the page of the benchmark's data.
    data_link: ClassVar[str] = ""
    # What each field's files are read as. The preview has menus over their columns, and the planner takes `mapping`.
    upload_kinds: ClassVar[dict[str, UploadKind]] = {}
    # A field that names the columns of a file without a header. The preview's own control takes over its text.
    header_field: ClassVar[str] = ""

    @classmethod
    def planner_mapping(cls, by_field: dict[str, ColumnMapping]) -> ColumnMapping | ItemMappings:
        """The planner's `mapping`. A form with several `upload_kinds` says how theirs are put together."""
        (mapping,) = by_field.values()
        return mapping
