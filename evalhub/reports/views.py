"""The reports' pages. With `format` in its address, each is a file."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import (
    Access,
    View,
    access_to,
    benchmark_page,
    may_change_suite,
    signed_in,
    visible_benchmarks,
)
from evalhub.benchmarks.corrections.pages import deletion_page, edit_page
from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.misalignment import Suspicions
from evalhub.benchmarks.models import Benchmark
from evalhub.common.pages import download, errors_as_messages, errors_on, posted
from evalhub.reports.board import Board
from evalhub.reports.board_report import SCOPE_OPTIONS, build_report
from evalhub.reports.corrections import plan_suite_deletion, plan_suite_rename
from evalhub.reports.models import Suite
from evalhub.reports.options import REPORTS
from evalhub.reports.report import PLOT_FORMATS, TABLE_FORMATS, Control, Report
from evalhub.reports.snapshots import Frozen, freeze, visible_snapshots
from evalhub.reports.suite_report import SuiteReport
from evalhub.reports.suites import find_suite, own_suite, save_suite
from evalhub.reports.systems.leaderboard import Leaderboard
from evalhub.reports.systems.section import Section
from evalhub.reports.systems.standings import row_order
from evalhub.reports.trust.combination import CombinationReport
from metrics.errors import InputError

_SIBLINGS = [
    ["head-to-head", "comparison", "ngrams", "trade-off", "history"],
    ["correlations", "combination", "powered"],
]
_KEPT_WHEN_FROZEN = ("where", "by", "documents", "test")


def _answer(
    request: HttpRequest,
    build: Callable[[QueryDict], Report],
    filename: str,
    context: dict[str, Any],
    draw: Callable[[Any], tuple[str, dict[str, Any]]] = lambda report: (report.template, report.context()),
) -> HttpResponseBase:
    scope = urlencode({name: list(filter(None, request.GET.getlist(name))) for name in SCOPE_OPTIONS}, doseq=True)
    context = context | {"scope_query": scope and f"?{scope}"}
    try:
        report = build(request.GET)
        if format_name := request.GET.get("format"):
            return download(report.open(format_name), f"{filename}.{format_name}")
        template, own = draw(report)
        texts = {"controls": report.all_controls(), "findings": report.findings(), "notes": report.footnotes()}
    except InputError as error:
        refusal = {"problem": error, "controls": _controls_to_try_again(request.GET, build)}
        return render(request, "reports/refused.html", context | refusal, status=400 if request.GET else 200)
    formats = TABLE_FORMATS + PLOT_FORMATS * report.has_plot
    return render(
        request, template, context | texts | {"signatures": list(report.signatures().items()), "formats": formats} | own
    )


def _controls_to_try_again(query: QueryDict, build: Callable[[QueryDict], Report]) -> list[Control]:
    """Those of the report as it opens, set as the refused request had them."""
    if not query:
        return []
    try:
        controls = build(QueryDict()).all_controls()
    except InputError:
        return []
    return [control._replace(value=query.get(control.name, control.value)) for control in controls]


def report_page(name: str) -> View:
    others = [other for group in _SIBLINGS if name in group for other in group]

    @benchmark_page(kind=REPORTS[name].kind)
    def page(request: HttpRequest, access: Access) -> HttpResponseBase:
        siblings = [
            (REPORTS[each].title, each)
            for each in others
            if REPORTS[each].serves(access.benchmark.kind) and (access.sees_outputs or each != "ngrams")
        ]
        context = {"access": access, "title": REPORTS[name].title, "siblings": siblings}
        return _answer(request, partial(build_report, name, Board(access)), f"{access.benchmark.name}-{name}", context)

    return page


@benchmark_page(kind="any")
def leaderboard(request: HttpRequest, access: Access) -> HttpResponseBase:
    # Read before the scores, so that a job which ends in between still makes the page load again.
    kind = kind_of(access.benchmark)
    jobs = kind.unfinished_jobs(access.benchmark) if access.may_upload else []

    reverse = "reverse" in request.GET

    def table(report: Leaderboard, section: Section, suspicions: Suspicions) -> dict[str, Any]:
        systems, sorter = report.board.systems, None if request.GET.get("sort") == "name" else section.sorter
        cells = list(map(section.cell_markup, section.standings))
        rows = [
            {
                "system": systems[row],
                "submitter": report.submitters.get(systems[row].label),
                "misaligned": systems[row].label in suspicions.systems,
                "own": sorter and sorter.cells[row],
                "cells": mark_safe("".join(column[row] for column in cells)),
            }
            for row in row_order(report.board, sorter, reverse=reverse)
        ]
        return {"title": section.title, "standings": section.standings, "sorter": sorter, "rows": rows}

    def draw(report: Leaderboard) -> tuple[str, dict[str, Any]]:
        board = report.board
        suspicions = kind.suspicions(access.benchmark) if access.sees_suspicions else Suspicions()
        return "reports/leaderboard.html", {
            "has_systems": bool(board.systems),
            "boards": [table(report, section, suspicions) for section in report.sections],
            "standings": report.standings,
            "sorter": report.sorter,
            "reverse": reverse,
            "split": board.split,
            "kept": [(name, value) for name in _KEPT_WHEN_FROZEN for value in request.GET.getlist(name) if value],
            "warnings": suspicions.warnings,
            "described": [system for system in board.systems if access.description_of(system)],
            "data_notes": kind.leaderboard_notes(access.benchmark),
            "has_untested": any(not standing.column.is_over_items for standing in report.standings),
            "snapshots": visible_snapshots(access).defer("content")[:10],
        }

    context = {
        "access": access,
        "kind": kind,
        "title": "Leaderboard",
        "jobs": jobs if access.sees_jobs else [],
        "live": any(job.is_active for job in jobs),
    }
    return _answer(
        request,
        partial(build_report, "leaderboard", Board(access)),
        f"{access.benchmark.name}-leaderboard",
        context,
        draw,
    )


@require_POST
@benchmark_page("member", "any")
def take_snapshot(request: HttpRequest, access: Access) -> HttpResponseBase:
    with errors_as_messages(request):
        return redirect(freeze(build_report("leaderboard", Board(access), request.POST)))
    return redirect(access.benchmark)


@benchmark_page(kind="any")
def snapshot(request: HttpRequest, access: Access, key: str) -> HttpResponseBase:
    found = get_object_or_404(visible_snapshots(access), key=key)
    context = {"access": access, "title": "Snapshot", "snapshot": found}
    return _answer(request, lambda query: Frozen(found), f"{access.benchmark.name}-{key}", context)


@require_POST
@benchmark_page("member")
def change_combination(request: HttpRequest, access: Access) -> HttpResponseBase:
    with errors_as_messages(request):
        report = build_report("combination", Board(access), request.POST)
        assert isinstance(report, CombinationReport)
        messages.success(request, f"Added the column {report.store().column_name}.")
    return redirect(access.benchmark)


class _SuiteForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Giving the name of a suite of yours replaces its benchmarks.")
    benchmarks = forms.ModelMultipleChoiceField(
        Benchmark.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="Each is a track. Systems are matched by name.",
    )


@login_required
def new_suite(request: HttpRequest) -> HttpResponseBase:
    form = _SuiteForm(posted(request))
    form.fields["benchmarks"].queryset = visible_benchmarks(request.user)  # type: ignore[attr-defined]
    if form.is_valid():
        with errors_on(form):
            return redirect(save_suite(form.cleaned_data["name"], form.cleaned_data["benchmarks"], signed_in(request)))
    return render(request, "reports/new_suite.html", {"form": form})


def suite_report(request: HttpRequest, name: str, column: str, where: list[str]) -> SuiteReport:
    found = find_suite(request.user, name)
    return SuiteReport(
        found,
        [access_to(request.user, benchmark.name, kind="any") for benchmark in found.benchmarks.all()],
        column,
        where,
    )


def suite(request: HttpRequest, name: str) -> HttpResponseBase:
    try:
        found = find_suite(request.user, name)
    except Http404:
        if request.user.is_authenticated:
            raise
        return redirect_to_login(request.get_full_path())
    context = {"title": name, "suite": found, "may_change": may_change_suite(request.user, found.owner_id)}

    def build(query: QueryDict) -> SuiteReport:
        return suite_report(request, name, query.get("column", ""), query.getlist("where"))

    return _answer(request, build, name, context)


@login_required
def rename_suite(request: HttpRequest, name: str) -> HttpResponseBase:
    found = own_suite(request.user, name)
    form = RenameForm(posted(request), initial={"name": name})

    def address() -> str:
        return Suite.objects.get(pk=found.pk).get_absolute_url()

    return edit_page(request, None, form, partial(plan_suite_rename, found), f"Rename the suite {name}", address)


@login_required
def delete_suite(request: HttpRequest, name: str) -> HttpResponseBase:
    found = own_suite(request.user, name)
    return deletion_page(request, None, partial(plan_suite_deletion, found), found.get_absolute_url(), reverse("home"))
