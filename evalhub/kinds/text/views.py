"""The pages for a text benchmark's references and item fields."""

from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.corrections.pages import deletion_page, edit_page
from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.item_fields import filled_counts
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.uploads.pages import upload_page
from evalhub.common.pages import errors_as_messages, posted
from evalhub.jobs.control import wake_worker
from evalhub.kinds.text.add_fields import plan_fields
from evalhub.kinds.text.add_outputs import plan_reference_system
from evalhub.kinds.text.add_references import plan_references
from evalhub.kinds.text.field_corrections import plan_field_deletion, plan_field_rename
from evalhub.kinds.text.forms import FieldsForm, ReferencesForm


@benchmark_page("owner")
def add_references(request: HttpRequest, access: Access) -> HttpResponse:
    """The upload page for references."""
    return upload_page(request, access, ReferencesForm, partial(plan_references, access.benchmark))


@benchmark_page("owner")
def add_fields(request: HttpRequest, access: Access) -> HttpResponse:
    """The upload page for item fields."""
    return upload_page(request, access, FieldsForm, partial(plan_fields, access.benchmark))


@benchmark_page("owner")
def fields(request: HttpRequest, access: Access) -> HttpResponse:
    """The list of item fields."""
    context = {"access": access, "fields": list(filled_counts(access.benchmark).items())}
    return render(request, "benchmarks/item_fields.html", context)


@benchmark_page("owner")
def rename_field(request: HttpRequest, access: Access) -> HttpResponse:
    """The field is named in the query, since its name may hold any character."""
    field = request.GET.get("field", "")
    form = RenameForm(posted(request), initial={"name": field})
    back = partial(reverse, "fields", args=[access.benchmark.name])
    return edit_page(request, access, form, partial(plan_field_rename, access, field), f"Rename {field}", back)


@benchmark_page("owner")
def delete_field(request: HttpRequest, access: Access) -> HttpResponse:
    """The field is named in the query."""
    planner = partial(plan_field_deletion, access, request.GET.get("field", ""))
    return deletion_page(request, access, planner, reverse("fields", args=[access.benchmark.name]))


@require_POST
@benchmark_page("owner")
def add_reference_system(request: HttpRequest, access: Access) -> HttpResponse:
    """The button on the page of systems."""
    benchmark = access.benchmark
    with errors_as_messages(request):
        outcome = carry_out(benchmark, lambda: plan_reference_system(benchmark, request.POST.get("set", "")))
        wake_worker(outcome.jobs)
        messages.success(request, outcome.plan.summary)
    return redirect("systems", benchmark.name)
