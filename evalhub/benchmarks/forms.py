"""The forms that every kind of benchmark has: settings, a shared task's rules, renaming, and uploading outputs."""

from typing import Any

from django import forms

from evalhub.benchmarks.models import System
from evalhub.benchmarks.upload_forms import ManyFiles, UploadForm
from evalhub.readers import UploadKind


class SettingsForm(forms.Form):
    """The settings that a benchmark can be created with."""

    description = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="It is shown under the benchmark's name.",
    )
    language = forms.CharField(
        required=False,
        max_length=20,
        label="Language of the outputs",
        help_text="Give a code such as en, de or zh. It chooses the tokenizer and stemmer. "
        "Left empty, it follows the references' script.",
    )
    public = forms.BooleanField(required=False, help_text="Anyone who can reach this server may read it.")
    hide_references = forms.BooleanField(
        required=False, help_text="Only members see the references, and the per-item scores that give them away."
    )


class ChangeForm(SettingsForm):
    """With the setting that can be made only once the benchmark has its items."""

    document_field = forms.CharField(
        required=False,
        max_length=200,
        help_text="This item field names each item's document. Intervals and tests then resample whole documents. "
        "Left empty, each item stands alone.",
    )


class _Deadline(forms.DateTimeField):
    def to_python(self, value: Any) -> Any:
        """A day alone includes that day."""
        moment = super().to_python(value)
        if moment and ":" not in str(value):
            return moment.replace(hour=23, minute=59, second=59)
        return moment


class TaskForm(forms.Form):
    """A shared task's rules. Setting any of them makes the benchmark one."""

    deadline = _Deadline(
        required=False,
        label="Deadline, in UTC",
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S"),
        help_text="Submitters can upload until then.",
    )
    quota = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=10**6,
        help_text="Each submitter may upload so many systems. Every version counts.",
    )
    private_items = forms.CharField(
        required=False,
        max_length=300,
        help_text="Give a random share, such as 70%, or a field's value, such as split=test. "
        "Submitters see scores on the other items only.",
    )


class RevealForm(forms.Form):
    """Ends a shared task, or opens it again."""

    revealed = forms.BooleanField(
        required=False,
        label="Show the final scores",
        help_text="Everyone who sees the leaderboard then sees it on the private items, and submissions are closed.",
    )
    private_items = forms.CharField(
        required=False, max_length=300, help_text="After a reveal, they can change only as it is undone."
    )


class RenameForm(forms.Form):
    """For anything that has a name. What may be one is checked by its planner."""

    name = forms.CharField(max_length=200, help_text="A preview says what else a new name changes.")


class SystemForm(RenameForm):
    """Its fields are the keywords of `plan_system_edit`."""

    description = forms.CharField(
        required=False, max_length=2000, help_text="Describe the system in a sentence or two."
    )
    only_this_version = forms.BooleanField(required=False, help_text="Otherwise all its versions get the new name.")
    new_version = forms.BooleanField(
        required=False, help_text="If another system has that name, make this its next version."
    )

    def __init__(self, system: System, data: Any) -> None:
        super().__init__(data, initial={"name": system.name, "description": system.description})
        if system.benchmark.systems.filter(name=system.name).count() == 1:
            del self.fields["only_this_version"]


class OutputsForm(UploadForm):
    """Its fields are named after those of `OutputsUpload`."""

    title = "Upload outputs"
    introduction = "Each file is one system, named after the file, unless it has a system column."
    upload_kinds = {"files": UploadKind.OUTPUTS}

    # Django moves declared fields off the class, so this does not hide a form's own `files`.
    files = ManyFiles(  # type: ignore[assignment]
        help_text="Give plain text with one output a line; a table with id, output, and perhaps system and sample; "
        "WMT XML; or a zip of these."
    )
    system = forms.CharField(
        required=False, max_length=200, label="System name", help_text="It takes the place of the file's name."
    )
    description = forms.CharField(
        required=False, max_length=2000, help_text="Describe the system in a sentence or two."
    )
    new_version = forms.BooleanField(
        required=False, help_text="If a name is taken by other outputs, keep both and store these as its next version."
    )
    partial = forms.BooleanField(required=False, help_text="Allow a system to leave out some ids.")
