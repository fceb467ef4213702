"""An upload between its form and storing: its files, the user's choices, and the plan that they give."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from django.utils.datastructures import MultiValueDict
from pydantic import BaseModel

from evalhub.accounts.models import User
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.upload_forms import ManyFiles, OneFile, UploadForm
from evalhub.benchmarks.uploads.choices import Choices
from evalhub.benchmarks.uploads.file_controls import FileControls, StagedFiles
from evalhub.benchmarks.uploads.staging import Stage
from evalhub.readers import TextChoice, UndecodedTextError, UnplacedColumnsError
from metrics.errors import InputError


class StagedUpload(BaseModel):
    """What the last preview was made from, and for whom. The stage keeps it beside the files."""

    user: int
    # The address of the upload's page.
    page: str
    files: list[StagedFiles]
    # What was typed into the form's other fields.
    options: dict[str, list[str]]
    # Tells the last preview from earlier ones, which may still be open.
    preview: str = ""
    # The key of each of the benchmark's systems, by the label that it had.
    systems: dict[str, int] = {}
    # The plan's, or "" if the last preview was a refusal.
    digest: str = ""


@dataclass
class Preview:
    """What the page shows. It has a plan or a refusal, or else its options have errors."""

    text_choices: ClassVar[dict[TextChoice, str]] = {
        TextChoice.CLEAN: "Decode the texts",
        TextChoice.KEEP: "Take them as they are",
    }

    options: UploadForm
    controls: list[FileControls]
    plan: Plan | None = None
    refusal: InputError | None = None

    @property
    def reason(self) -> str:
        """Why there is no plan."""
        return str(self.refusal or "Correct the options below.")

    @property
    def undecoded(self) -> str:
        """What was chosen for text that was never decoded."""
        return self.controls[0].files.choices.undecoded if self.controls else ""

    @property
    def asks_about_text(self) -> bool:
        """Whether to offer the choice between cleaning and keeping such text."""
        return isinstance(self.refusal, UndecodedTextError) or bool(self.undecoded)

    @property
    def is_of_use(self) -> bool:
        """False for a refusal that no control of the preview could settle, such as that of a damaged file."""
        if self.plan or self.asks_about_text:
            return True
        if isinstance(self.refusal, UnplacedColumnsError) and self.controls:
            return True
        return any(each.could_settle_refusal for each in self.controls)


class PendingUpload:
    """A staged upload, with the form and the planner of its page."""

    def __init__(self, staged: StagedUpload, form_type: type[UploadForm], planner: Callable[..., Plan]) -> None:
        self.staged = staged
        self._form_type = form_type
        self._planner = planner

    def revise(self, data: "MultiValueDict[str, str]") -> bool:
        """Take over what a preview's controls hold. Returns whether that differs from the last preview."""
        before = self._state()
        self.staged.options = _typed_options(self._form_type, data)
        for files in self.staged.files:
            if files.kind:
                files.choices = files.posted_choices(data)
        return self._state() != before

    def preview(self, user: User, benchmark: Benchmark | None) -> Preview:
        """Plan the upload, and note in `staged` what the page will show."""
        controls = [FileControls(files, files.kind, user) for files in self.staged.files if files.kind]
        preview = Preview(self._options_form(), controls)
        self.staged.preview = uuid.uuid4().hex
        self.staged.systems = _system_keys(benchmark)
        if preview.options.is_valid():
            try:
                preview.plan = self._plan()
            except InputError as error:
                preview.refusal = error
        self.staged.digest = preview.plan.digest if preview.plan else ""
        return preview

    def plan_as_previewed(self, benchmark: Benchmark | None) -> Plan:
        """The last preview's plan, made anew. It is refused if the benchmark has changed what it would do."""
        plan = self._plan()
        if not plan.changes_anything:
            return plan
        again = "Nothing was stored. Check the file, and upload it again."
        # A file names systems by their labels, which can pass to others while its preview is open.
        for label, key in _system_keys(benchmark).items():
            if self.staged.systems.get(label, key) != key:
                raise InputError(f"Since the preview, {label} has become the name of another system. {again}")
        if plan.digest != self.staged.digest:
            raise InputError(f"What this upload would do has changed since its preview. {again}")
        return plan

    def _plan(self) -> Plan:
        arguments = self._cleaned_options()
        for name, field in self._form_type.base_fields.items():
            if isinstance(field, OneFile):
                arguments[name] = [] if isinstance(field, ManyFiles) else None
        for files in self.staged.files:
            paths = files.paths_to_read()
            takes_many = isinstance(self._form_type.base_fields[files.field], ManyFiles)
            arguments[files.field] = paths if takes_many else paths[0]
        if mappings := {files.field: files.choices.mapping() for files in self.staged.files if files.kind}:
            arguments["mapping"] = self._form_type.planner_mapping(mappings)
        return self._planner(**arguments)

    def _options_form(self) -> UploadForm:
        form = self._form_type(MultiValueDict(self.staged.options))
        form.fields = {name: form.fields[name] for name in form.fields if name in self.staged.options}
        return form

    def _cleaned_options(self) -> dict[str, Any]:
        form = self._options_form()
        form.full_clean()
        return dict(form.cleaned_data)

    def _state(self) -> tuple[dict[str, Any], list[Choices]]:
        return self._cleaned_options(), [files.choices for files in self.staged.files]


def stage_upload(stage: Stage, form: UploadForm, user: User, page: str) -> StagedUpload:
    """Save the files of a valid form, and note its other fields."""
    header = form.cleaned_data.get(form.header_field, "")
    staged_files = []
    for name, field in form.fields.items():
        given = form.cleaned_data[name]
        if isinstance(field, OneFile) and given:
            uploads = given if isinstance(given, list) else [given]
            paths = [stage.save(upload) for upload in uploads]
            kind = form.upload_kinds.get(name)
            staged_files.append(StagedFiles(field=name, paths=paths, kind=kind, choices=Choices(header=header)))
    options = _typed_options(type(form), form.data)
    return StagedUpload(user=user.pk, page=page, files=staged_files, options=options)


def _typed_options(form_type: type[UploadForm], data: Any) -> dict[str, list[str]]:
    return {
        name: data.getlist(name)
        for name, field in form_type.base_fields.items()
        if not isinstance(field, OneFile) and name != form_type.header_field
    }


def _system_keys(benchmark: Benchmark | None) -> dict[str, int]:
    return {system.label: system.pk for system in benchmark.systems.all()} if benchmark else {}
