"""Every upload page works alike: a form, a preview of what was understood, then storing."""

import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.upload_forms import OneFile, UploadForm
from evalhub.benchmarks.uploads.staging import Stage, StagedUpload
from evalhub.common.pages import errors_as_messages, errors_on, posted
from evalhub.jobs.control import wake_worker
from metrics.errors import InputError


def upload_page(
    request: HttpRequest, access: Access | None, form_type: type[UploadForm], planner: Callable[..., Plan]
) -> HttpResponse:
    """The planner takes the form's fields as keywords, with files as paths. A new benchmark has no Access."""
    if "stage" in request.POST:
        return _store(request, access, form_type, planner)
    form = form_type(posted(request), request.FILES or None)
    if form.is_valid():
        stage = Stage.create()
        with errors_on(form):
            values = _converted(form_type, form.cleaned_data, stage.save)
            systems = _system_keys(access)
            plan = planner(**values)
            stage.remember(
                StagedUpload(
                    user=request.user.pk, page=request.path, values=values, systems=systems, digest=plan.digest
                )
            )
            return render(request, "benchmarks/preview.html", {"access": access, "plan": plan, "stage": stage.key})
        stage.discard()
    return render(request, "benchmarks/upload.html", {"access": access, "form": form})


def _converted(form_type: type[UploadForm], values: dict[str, Any], convert: Callable[[Any], Path]) -> dict[str, Any]:
    """The form's values, with each file passed through `convert`."""
    converted = dict(values)
    for name, value in values.items():
        if value and isinstance(form_type.base_fields[name], OneFile):
            converted[name] = [convert(file) for file in value] if isinstance(value, list) else convert(value)
    return converted


def _system_keys(access: Access | None) -> dict[str, int]:
    return {system.label: system.pk for system in access.benchmark.systems.all()} if access else {}


def _as_previewed(plan: Plan, access: Access | None, saved: StagedUpload) -> Plan:
    """A file names systems by their labels, which can pass to others while its preview is open."""
    if not plan.changes_anything:
        return plan
    again = "Nothing was stored. Check the file, and upload it again."
    for label, key in _system_keys(access).items():
        if saved.get("systems", {}).get(label, key) != key:
            raise InputError(f"Since the preview, {label} has become the name of another system. {again}")
    if plan.digest != saved.get("digest"):
        raise InputError(f"What this upload would do has changed since its preview. {again}")
    return plan


def _store(
    request: HttpRequest, access: Access | None, form_type: type[UploadForm], planner: Callable[..., Plan]
) -> HttpResponse:
    """The answer to a preview, which was either confirmed or discarded."""
    benchmark = access.benchmark if access else None
    stage = _posted_stage(request)
    saved = stage.recall() if stage else None
    if not stage or not saved or saved["user"] != request.user.pk or saved["page"] != request.path:
        messages.error(request, "That upload has already been stored or discarded, or has expired.")
        return redirect(benchmark or "home")
    destination: Benchmark | str = request.path
    if "discard" not in request.POST:
        with errors_as_messages(request):
            values = _converted(form_type, saved["values"], Path)
            outcome = carry_out(benchmark, lambda: _as_previewed(planner(**values), access, saved))
            wake_worker(outcome.jobs)
            summary = outcome.plan.summary
            messages.success(request, f"Stored. {summary}" if outcome.stored else summary)
            destination = outcome.benchmark or destination
    stage.discard()
    return redirect(destination)


def _posted_stage(request: HttpRequest) -> Stage | None:
    try:
        return Stage(uuid.UUID(request.POST["stage"]))
    except ValueError:
        return None
