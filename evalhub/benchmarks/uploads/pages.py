"""Every upload page works alike: a form, a preview of what was understood, then storing."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.upload_forms import OneFile, UploadForm
from evalhub.benchmarks.uploads.staging import Stage
from evalhub.common.pages import errors_as_messages, errors_on, posted
from evalhub.jobs.control import wake_worker
from metrics.errors import InputError


def upload_page(
    request: HttpRequest, access: Access | None, form_type: type[UploadForm], planner: Callable[..., Plan]
) -> HttpResponse:
    if "stage" in request.POST:
        return _store(request, access, form_type, planner)
    form = form_type(posted(request), request.FILES or None)
    if form.is_valid():
        stage = Stage.create()
        with errors_on(form):
            values = _converted(form_type, form.cleaned_data, stage.save)
            systems = _system_keys(access)
            plan = planner(**values)
            shown = {"systems": systems, "digest": plan.digest}
            stage.remember({"user": request.user.pk, "page": request.path, "values": values, **shown})
            return render(request, "benchmarks/preview.html", {"access": access, "plan": plan, "stage": stage.key})
        stage.discard()
    return render(request, "benchmarks/upload.html", {"access": access, "form": form})


def _converted(form_type: type[UploadForm], values: dict[str, Any], convert: Callable[[Any], Path]) -> dict[str, Any]:
    """The form's values, with each file passed through `convert`."""
    files = {
        name: value for name, value in values.items() if value and isinstance(form_type.base_fields[name], OneFile)
    }
    return values | {
        name: list(map(convert, value)) if isinstance(value, list) else convert(value) for name, value in files.items()
    }


def _system_keys(access: Access | None) -> dict[str, int]:
    return {system.label: system.pk for system in access.benchmark.systems.all()} if access else {}


def _as_previewed(plan: Plan, access: Access | None, saved: dict[str, Any]) -> Plan:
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
    stage = saved = None
    with suppress(ValueError):
        stage = Stage(uuid.UUID(request.POST["stage"]))
        saved = stage.recall()
    if not stage or not saved or (saved["user"], saved["page"]) != (request.user.pk, request.path):
        messages.error(request, "That upload has already been stored or discarded, or has expired.")
        return redirect(access.benchmark if access else "home")
    destination: Any = request.path
    if "discard" not in request.POST:
        with errors_as_messages(request):
            values = _converted(form_type, saved["values"], Path)
            outcome = carry_out(
                access.benchmark if access else None, lambda: _as_previewed(planner(**values), access, saved)
            )
            wake_worker(outcome.jobs)
            messages.success(request, ("Stored. " if outcome.stored else "") + outcome.plan.summary)
            destination = outcome.benchmark
    stage.discard()
    return redirect(destination)
