from functools import partial

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, Q
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evalhub.accounts.access import Access, benchmark_page, signed_in, visible_benchmarks
from evalhub.benchmarks.add_benchmark import plan_benchmark
from evalhub.benchmarks.add_outputs import plan_outputs, plan_reference_system
from evalhub.benchmarks.add_references import plan_references
from evalhub.benchmarks.changes import change_settings, set_withdrawn
from evalhub.benchmarks.forms import BenchmarkForm, ChangeForm, OutputsForm, ReferencesForm
from evalhub.benchmarks.models import GRAPH_TASK
from evalhub.benchmarks.plans import carry_out
from evalhub.benchmarks.upload_pages import upload_page
from evalhub.graphs.forms import GraphOutputsForm
from evalhub.jobs.control import wake_worker
from evalhub.pages import errors_as_messages, errors_on, posted
from evalhub.reports.suites import visible_suites


def home(request: HttpRequest) -> HttpResponse:
    system_count = Count(
        "systems", filter=Q(systems__withdrawn=False) & ~Q(task=GRAPH_TASK, systems__is_reference=True)
    )
    benchmarks = visible_benchmarks(request.user).annotate(system_count=system_count).order_by("name")
    suites = visible_suites(request.user).prefetch_related("benchmarks")
    return render(request, "benchmarks/home.html", {"benchmarks": benchmarks, "suites": suites})


@login_required
def new_benchmark(request: HttpRequest) -> HttpResponse:
    return upload_page(request, None, BenchmarkForm, partial(plan_benchmark, owner=signed_in(request)))


@benchmark_page("member", "any")
def add_outputs(request: HttpRequest, access: Access) -> HttpResponse:
    form_type = GraphOutputsForm if access.benchmark.is_graph else OutputsForm
    return upload_page(request, access, form_type, partial(plan_outputs, access.benchmark))


@benchmark_page("owner")
def add_references(request: HttpRequest, access: Access) -> HttpResponse:
    return upload_page(request, access, ReferencesForm, partial(plan_references, access.benchmark))


@benchmark_page("owner", "any")
def settings(request: HttpRequest, access: Access) -> HttpResponse:
    form = ChangeForm(posted(request), initial=model_to_dict(access.benchmark))
    for name in ("language", "hide_references", "document_field") if access.benchmark.is_graph else ():
        del form.fields[name]
    if form.is_valid():
        with errors_on(form):
            change_settings(access.benchmark, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("settings", access.benchmark.name)
    return render(request, "benchmarks/settings.html", {"access": access, "form": form})


@benchmark_page("owner", "any")
def systems(request: HttpRequest, access: Access) -> HttpResponse:
    benchmark = access.benchmark
    if request.method == "POST":
        with errors_as_messages(request):
            outcome = carry_out(benchmark, lambda: plan_reference_system(benchmark, request.POST.get("set", "")))
            wake_worker(outcome.jobs)
            messages.success(request, outcome.plan.summary)
        return redirect("systems", benchmark.name)
    return render(request, "benchmarks/systems.html", {"access": access, "references": benchmark.current_references()})


@require_POST
@benchmark_page("owner", "any")
def withdraw_system(request: HttpRequest, access: Access, system: int) -> HttpResponse:
    set_withdrawn(access.benchmark, system, "restore" not in request.POST)
    return redirect("systems", access.benchmark.name)
