"""Every upload page works alike: a form, a preview in which the user can correct our reading, then storing."""

import uuid
from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evalhub.accounts.models import User
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.upload_forms import UploadForm
from evalhub.benchmarks.uploads.choices import Choices, forget_choices, remember_choices
from evalhub.benchmarks.uploads.previews import PendingUpload, Preview, StagedUpload, stage_upload
from evalhub.benchmarks.uploads.staging import Stage
from evalhub.common.controls import worded_for_page
from evalhub.common.pages import errors_as_messages, errors_on, posted
from evalhub.jobs.control import wake_worker
from metrics.errors import InputError


def upload_page(
    request: HttpRequest, access: Access | None, form_type: type[UploadForm], planner: Callable[..., Plan]
) -> HttpResponse:
    """The planner takes the form's fields as keywords, with files as paths. A new benchmark has no Access.

    It also takes `mapping`, if the form has `upload_kinds`.
    """
    page = _UploadPage(request, access, form_type, planner)
    with worded_for_page():
        return page.answer_preview() if "stage" in request.POST else page.answer_form()


class _UploadPage:
    """One request to an upload's page."""

    def __init__(
        self, request: HttpRequest, access: Access | None, form_type: type[UploadForm], planner: Callable[..., Plan]
    ) -> None:
        assert isinstance(request.user, User)
        self.request = request
        self.user = request.user
        self.access = access
        self.benchmark = access.benchmark if access else None
        self.form_type = form_type
        self.planner = planner

    def answer_form(self) -> HttpResponse:
        """The form, or the first preview of what it sent."""
        form = self.form_type(posted(self.request), self.request.FILES or None)
        if form.is_valid():
            stage = Stage.create()
            with errors_on(form):
                staged = stage_upload(stage, form, self.user, self.request.path)
                preview = PendingUpload(staged, self.form_type, self.planner).preview(self.user, self.benchmark)
                if not preview.is_of_use:
                    raise InputError(preview.reason)
                return self._show(stage, staged, preview)
            stage.discard()
        return render(self.request, "benchmarks/upload.html", {"access": self.access, "form": form})

    def answer_preview(self) -> HttpResponse:
        """The preview was changed, confirmed or discarded."""
        data = self.request.POST
        found = self._posted_stage()
        if not found:
            messages.error(self.request, "That upload has already been stored or discarded, or has expired.")
            return redirect(self.benchmark or "home")
        stage, staged = found
        if "discard" in data:
            stage.discard()
            return redirect(self.request.path)

        upload = PendingUpload(staged, self.form_type, self.planner)
        # A request that names no button has no controls either, and confirms the last preview.
        pressed = data.get("pressed", "store")
        has_changed = "pressed" in data and upload.revise(data)
        if pressed == "store":
            is_last_preview = data.get("preview", staged.preview) == staged.preview
            if is_last_preview and staged.digest and not has_changed:
                return self._store(stage, upload)
            messages.warning(self.request, "Nothing is stored yet. Check this preview of your latest choices first.")
        self._forget(staged, pressed)
        return self._show(stage, staged, upload.preview(self.user, self.benchmark))

    def _posted_stage(self) -> tuple[Stage, StagedUpload] | None:
        """None unless it is still there, and was made by this user on this page."""
        try:
            stage = Stage(uuid.UUID(self.request.POST["stage"]))
            staged = StagedUpload.model_validate_json(stage.recall())
        except (ValueError, FileNotFoundError):
            return None
        is_own = staged.user == self.user.pk and staged.page == self.request.path
        return (stage, staged) if is_own else None

    def _forget(self, staged: StagedUpload, pressed: str) -> None:
        for files in staged.files:
            if files.kind and pressed == f"forget-{files.field}":
                forget_choices(self.user, files.kind, files.shape)
                files.choices = Choices(as_table=files.choices.as_table)
                files.is_remembered = False

    def _show(self, stage: Stage, staged: StagedUpload, preview: Preview) -> HttpResponse:
        stage.remember(staged.model_dump_json())
        context = {
            "access": self.access,
            "stage": stage.key,
            "preview_key": staged.preview,
            "preview": preview,
            "plan": preview.plan,
        }
        return render(self.request, "benchmarks/preview.html", context)

    def _store(self, stage: Stage, upload: PendingUpload) -> HttpResponse:
        destination: Benchmark | str = self.request.path
        with errors_as_messages(self.request):
            outcome = carry_out(self.benchmark, lambda: upload.plan_as_previewed(self.benchmark))
            wake_worker(outcome.jobs)
            for files in upload.staged.files:
                # Names that the user typed say nothing of the next file, whose first row may be a header.
                if files.kind and files.shape and not files.choices.header:
                    remember_choices(self.user, files.kind, files.shape, files.choices)
            summary = outcome.plan.summary
            messages.success(self.request, f"Stored. {summary}" if outcome.stored else summary)
            destination = outcome.benchmark or destination
        stage.discard()
        return redirect(destination)
