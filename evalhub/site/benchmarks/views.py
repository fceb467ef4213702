"""The home page, and the pages that create a benchmark, upload outputs and change its settings."""

from functools import partial

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, Q
from django.forms import Form, model_to_dict
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import (
    Access,
    benchmark_page,
    benchmarks_to_rate,
    creator,
    may_create,
    visible_benchmarks,
)
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings, plan_settings, set_withdrawn
from evalhub.benchmarks.corrections.pages import deletion_page, edit_page
from evalhub.benchmarks.forms import ChangeForm, RenameForm, RevealForm, TaskForm
from evalhub.benchmarks.kinds import all_kinds, kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.system_corrections import plan_benchmark_deletion, plan_benchmark_rename
from evalhub.benchmarks.uploads.pages import upload_page
from evalhub.common.extensions import implementations
from evalhub.common.pages import errors_as_messages, errors_on, posted, remember_shown_values
from evalhub.jobs.control import wake_worker
from evalhub.reports.suites import visible_suites
from evalhub.site.additions import SiteAddition


def home(request: HttpRequest) -> HttpResponse:
    """The benchmarks and suites that the viewer may see, and the campaigns that they have been asked to rate in."""
    with_baseline = [kind.name for kind in all_kinds().values() if kind.baseline_name]
    is_baseline = Q(kind__in=with_baseline, systems__is_reference=True)
    system_count = Count("systems", filter=Q(systems__withdrawn=False) & ~is_baseline)
    benchmarks = visible_benchmarks(request.user).annotate(system_count=system_count).order_by("name")
    suites = visible_suites(request.user).prefetch_related("benchmarks")
    to_rate = [(benchmark, _rating_links(benchmark)) for benchmark in benchmarks_to_rate(request.user)]
    context = {"benchmarks": benchmarks, "suites": suites, "to_rate": to_rate, "may_create": may_create(request.user)}
    return render(request, "benchmarks/home.html", context)


def _rating_links(benchmark: Benchmark) -> list[tuple[str, str]]:
    return [link for addition in implementations(SiteAddition) for link in addition.rating_links(benchmark)]


@login_required
def new_benchmark(request: HttpRequest, kind_name: str = "text") -> HttpResponse:
    """The kind's own form, and then a preview."""
    kind = all_kinds().get(kind_name)
    if not kind:
        raise Http404("There is no such kind of benchmark.")
    return upload_page(request, None, kind.benchmark_form, partial(kind.plan_benchmark, owner=creator(request)))


@benchmark_page("submitter", "any")
def add_outputs(request: HttpRequest, access: Access) -> HttpResponse:
    """The kind's own form, which may be another for a submitter."""
    form_type = kind_of(access.benchmark).outputs_form(access)
    return upload_page(request, access, form_type, partial(plan_outputs, access.benchmark, submitter=access.submitter))


def _settings_page(request: HttpRequest, access: Access, form_type: type[Form], template: str) -> HttpResponse:
    form = form_type(posted(request), initial=model_to_dict(access.benchmark))
    for name in kind_of(access.benchmark).unused_settings:
        form.fields.pop(name, None)
    remember_shown_values(form)
    if form.is_valid():
        with errors_on(form):
            change_settings(access.benchmark, **{name: form.cleaned_data[name] for name in form.changed_data})
            messages.success(request, "Saved.")
            return redirect(request.path)
    return render(request, template, {"access": access, "form": form})


@benchmark_page("owner", "any")
def settings(request: HttpRequest, access: Access) -> HttpResponse:
    """The description, the language, and who may read the benchmark."""
    return _settings_page(request, access, ChangeForm, "benchmarks/settings.html")


@benchmark_page("owner", "any")
def task(request: HttpRequest, access: Access) -> HttpResponse:
    """A shared task's deadline, quota and private items."""
    return _settings_page(request, access, TaskForm, "benchmarks/task.html")


@benchmark_page("owner", "any")
def reveal(request: HttpRequest, access: Access) -> HttpResponse:
    """A page of its own, so that saving another setting can never make or undo a reveal."""
    benchmark = access.benchmark
    if "private_items" in kind_of(benchmark).unused_settings:
        raise Http404(f"A {benchmark.kind} benchmark has no private items.")
    initial = {"revealed": not benchmark.revealed, "private_items": benchmark.private_items}
    back = partial(reverse, "task", args=[benchmark.name])
    form = RevealForm(posted(request), initial=initial)
    return edit_page(request, access, form, partial(plan_settings, benchmark), "The final scores", back)


@benchmark_page("owner", "any")
def rename(request: HttpRequest, access: Access) -> HttpResponse:
    """A form, and then a preview of what else changes."""
    benchmark = access.benchmark
    form = RenameForm(posted(request), initial={"name": benchmark.name})
    planner = partial(plan_benchmark_rename, access)
    return edit_page(request, access, form, planner, "Rename", lambda: reverse("settings", args=[benchmark.name]))


@benchmark_page("owner", "any")
def delete(request: HttpRequest, access: Access) -> HttpResponse:
    """A preview of all that would go, to be confirmed."""
    back = reverse("settings", args=[access.benchmark.name])
    return deletion_page(request, access, partial(plan_benchmark_deletion, access), back, reverse("home"))


@benchmark_page("owner", "any")
def systems(request: HttpRequest, access: Access) -> HttpResponse:
    """Every version of every system, the withdrawn ones too."""
    benchmark = access.benchmark
    kind = kind_of(benchmark)
    context = {
        "access": access,
        "systems": [(system, kind.is_baseline(system)) for system in benchmark.systems.select_related("submitter")],
        "references": benchmark.reference_versions.order_by("number").last(),
    }
    return render(request, "benchmarks/systems.html", context)


@require_POST
@benchmark_page("owner", "any")
def withdraw_system(request: HttpRequest, access: Access, system: int) -> HttpResponse:
    """The button beside a system, which withdraws or restores it."""
    withdrawn = "restore" not in request.POST
    with errors_as_messages(request):
        jobs = set_withdrawn(access.benchmark, system, withdrawn)
        wake_worker(jobs)
    return redirect("systems", access.benchmark.name)
