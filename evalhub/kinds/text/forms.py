"""The upload forms of a text benchmark."""

from django import forms

from evalhub.benchmarks.forms import OutputsForm, SettingsForm
from evalhub.benchmarks.submissions import AUDIENCE
from evalhub.benchmarks.upload_forms import ManyFiles, OneFile, UploadForm
from evalhub.readers import ColumnMapping, ItemMappings, UploadKind
from metrics.registry import TASK_METRICS


class BenchmarkForm(UploadForm, SettingsForm):
    """Its fields are the arguments of `plan_text_benchmark`."""

    title = "New benchmark"
    introduction = "A benchmark is a fixed list of items. Give them as one table, or as plain text files."
    field_order = ["name", "items", "refs", "sources", "test_set", "task", "language"]
    upload_kinds = {"items": UploadKind.ITEMS, "refs": UploadKind.REFERENCES, "sources": UploadKind.ITEMS}

    name = forms.CharField(max_length=80, help_text="Use letters, digits, dots, dashes and underscores.")
    items = OneFile(
        required=False,
        label="Items file",
        help_text="Give JSON Lines, JSON, CSV, TSV, XLSX, Parquet or WMT XML, with id, source and any number of "
        "references. It may also hold only the fields of the references and sources below.",
    )
    refs = ManyFiles(
        required=False, label="Or reference files", help_text="Each file is one set, with one reference a line."
    )
    sources = OneFile(required=False, label="And a sources file", help_text="It has one source a line.")
    test_set = forms.CharField(
        required=False,
        max_length=100,
        label="Or a named test set",
        help_text="Name one that sacrebleu downloads, such as wmt23:en-de.",
    )
    task = forms.ChoiceField(
        choices=[(task, task) for task in TASK_METRICS],
        help_text="It chooses the first metrics. You can add more later.",
    )

    @classmethod
    def planner_mapping(cls, by_field: dict[str, ColumnMapping]) -> ItemMappings:
        """Each field's files keep their own."""
        return ItemMappings(**by_field)


class SubmissionForm(OutputsForm):
    """A submitter is told who reads the description, and must cover every item."""

    description = forms.CharField(required=False, max_length=2000, help_text=AUDIENCE)
    partial = None  # type: ignore[assignment]


class ReferencesForm(UploadForm):
    """Its fields are the arguments of `plan_references`."""

    title = "Upload references"
    introduction = "Add a reference set, or correct the references. Systems are scored again, and ratings are kept."
    upload_kinds = {"files": UploadKind.REFERENCES}

    files = ManyFiles(  # type: ignore[assignment]
        help_text="Give a file for each set, with one reference a line; or a table with id and references."
    )
    replace = forms.BooleanField(required=False, help_text="Make these the only reference sets.")


class FieldsForm(UploadForm):
    """Its fields are the arguments of `plan_fields`."""

    title = "Upload item fields"
    introduction = "Add each item's domain, document or anything else to split and filter the reports by."
    upload_kinds = {"file": UploadKind.FIELDS}
    header_field = "columns"

    file = OneFile(help_text="Give a table with id and a column for each field. A field named doc holds the documents.")
    columns = forms.CharField(
        required=False, max_length=2000, help_text="For a file without a header, name its columns, as in domain,doc."
    )
    replace = forms.BooleanField(required=False, help_text="Correct stored values where the file has others.")
