"""Every correction's page works alike: perhaps a form, then a preview, then a confirmation."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.corrections.correctable import Correctable, RowT
from evalhub.benchmarks.corrections.plans import Correction, Planner, make_correction
from evalhub.common.pages import errors_as_messages, errors_on, posted
from evalhub.jobs.control import wake_worker

# Asked for afterwards, since a rename can change it.
Destination = Callable[[], str]


def _confirmed(request: HttpRequest, access: Access | None, planner: Planner) -> Correction:
    benchmark = access.benchmark if access else None
    corrected = make_correction(benchmark, planner, request.POST.get("confirmation", ""))
    wake_worker(corrected.jobs)
    return corrected.correction


def deletion_page(
    request: HttpRequest, access: Access | None, planner: Planner, back: str, afterwards: str = ""
) -> HttpResponse:
    """Cancelling leads to the address `back`. So does deleting, unless `afterwards` gives another."""
    if request.method == "POST":
        with errors_as_messages(request):
            correction = _confirmed(request, access, planner)
            messages.success(request, f"Deleted {correction.subject}.")
            return redirect(afterwards or back)
        return redirect(request.get_full_path())
    with errors_as_messages(request):
        return render(request, "corrections/delete.html", {"access": access, "correction": planner(), "back": back})
    return redirect(back)


def edit_page(
    request: HttpRequest,
    access: Access | None,
    form: Form,
    plan_edit: Callable[..., Correction],
    title: str,
    back: Destination,
) -> HttpResponse:
    """The form's cleaned data are the keywords of `plan_edit`. A suite's page has no Access."""
    context = {"access": access, "title": title, "back": back(), "form": form}
    if form.is_valid() and "revise" not in request.POST:
        planner = partial(plan_edit, **form.cleaned_data)
        with errors_on(form):
            if "confirmation" not in request.POST:
                return render(request, "corrections/preview.html", context | {"correction": planner()})
            correction = _confirmed(request, access, planner)
            messages.success(request, " ".join(correction.lines) or "Nothing has changed.")
            return redirect(back())
    return render(request, "corrections/edit.html", context)


def correction_urls(correctable: Correctable[RowT], folder: str) -> list[URLPattern]:
    """The pages named edit-NOUN and delete-NOUN, under that folder of a benchmark."""

    @benchmark_page(correctable.deleted_by, correctable.benchmarks)
    def delete(request: HttpRequest, access: Access, **keys: int) -> HttpResponse:
        rows = correctable.rows(access.benchmark).filter(pk=keys[correctable.noun])
        back = reverse(correctable.list_page, args=[access.benchmark.name])
        return deletion_page(request, access, lambda: correctable.plan_deletion(access, get_object_or_404(rows)), back)

    @benchmark_page(correctable.edited_by, correctable.benchmarks)
    def edit(request: HttpRequest, access: Access, **keys: int) -> HttpResponse:
        assert correctable.edit_form and correctable.plan_edit
        rows = correctable.rows(access.benchmark).filter(pk=keys[correctable.noun])
        row = get_object_or_404(rows)
        back = partial(reverse, correctable.list_page, args=[access.benchmark.name])
        plan_edit = partial(correctable.plan_edit, access, row)
        return edit_page(request, access, correctable.edit_form(row, posted(request)), plan_edit, f"Edit {row}", back)

    address = f"b/<name>/{folder}/<int:{correctable.noun}>"
    urls = [path(f"{address}/delete/", delete, name=f"delete-{correctable.noun}")]
    if correctable.edit_form:
        urls.append(path(f"{address}/edit/", edit, name=f"edit-{correctable.noun}"))
    return urls
