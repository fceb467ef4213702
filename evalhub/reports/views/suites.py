"""A suite's ranking, and the pages that make, rename and delete one."""

from functools import partial

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from evalhub.benchmarks.access import may_change_suite, signed_in, visible_benchmarks
from evalhub.benchmarks.corrections.pages import deletion_page, edit_page
from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.models import Benchmark
from evalhub.common.pages import errors_on, posted
from evalhub.reports.corrections import plan_suite_deletion, plan_suite_rename
from evalhub.reports.models import Suite
from evalhub.reports.suite_report import SuiteReport, suite_report_for
from evalhub.reports.suites import find_suite, own_suite, save_suite
from evalhub.reports.views.rendering import report_response


class _SuiteForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Giving the name of a suite of yours replaces its benchmarks.")
    benchmarks = forms.ModelMultipleChoiceField(
        Benchmark.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="Each is a track. Systems are matched by name.",
    )


@login_required
def new_suite(request: HttpRequest) -> HttpResponseBase:
    """Any benchmarks that the user may see can be its tracks."""
    form = _SuiteForm(posted(request))
    form.fields["benchmarks"].queryset = visible_benchmarks(request.user)  # type: ignore[attr-defined]
    if form.is_valid():
        with errors_on(form):
            saved = save_suite(form.cleaned_data["name"], form.cleaned_data["benchmarks"], signed_in(request))
            return redirect(saved)
    return render(request, "reports/new_suite.html", {"form": form})


def suite(request: HttpRequest, name: str) -> HttpResponseBase:
    """A visitor who cannot see it is asked to sign in, whether it exists or not."""
    try:
        found = find_suite(request.user, name)
    except Http404:
        if request.user.is_authenticated:
            raise
        return redirect_to_login(request.get_full_path())
    context = {"title": name, "suite": found, "may_change": may_change_suite(request.user, found.owner_id)}

    def build(query: QueryDict) -> SuiteReport:
        return suite_report_for(request.user, name, query.get("column", ""), query.getlist("where"))

    return report_response(request, build, name, context)


@login_required
def rename_suite(request: HttpRequest, name: str) -> HttpResponseBase:
    """With a preview. It then goes to the new address."""
    found = own_suite(request.user, name)
    form = RenameForm(posted(request), initial={"name": name})
    planner = partial(plan_suite_rename, found)

    def address() -> str:
        return Suite.objects.get(pk=found.pk).get_absolute_url()

    return edit_page(request, None, form, planner, f"Rename the suite {name}", address)


@login_required
def delete_suite(request: HttpRequest, name: str) -> HttpResponseBase:
    """With a preview. It then goes to the home page."""
    found = own_suite(request.user, name)
    planner = partial(plan_suite_deletion, found)
    return deletion_page(request, None, planner, found.get_absolute_url(), reverse("home"))
