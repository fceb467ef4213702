"""How any report answers a request: as a page, as a file, or with the reason why it cannot."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import render

from evalhub.common.pages import download
from evalhub.common.plots import PLOT_FORMATS
from evalhub.reports.board_report import SCOPE_OPTIONS
from evalhub.reports.report import TABLE_FORMATS, Control, Report
from metrics.errors import InputError

ReportT = TypeVar("ReportT", bound=Report)


def report_response(
    request: HttpRequest,
    build: Callable[[QueryDict], ReportT],
    file_stem: str,
    context: Mapping[str, object],
    further_context: Callable[[ReportT], Mapping[str, object]] | None = None,
) -> HttpResponseBase:
    """`build` makes the report from a query, and `context` has what the page needs even where that is refused.

    `further_context` gives the variables that depend on both the report and the request.
    """
    context = {**context, "scope_query": _scope_query(request.GET)}
    try:
        report = build(request.GET)
        if format_name := request.GET.get("format"):
            return download(report.open(format_name), f"{file_stem}.{format_name}")
        further = further_context(report) if further_context else {}
        own = _context_of(report)
    except InputError as error:
        refusal = {"problem": error, "controls": _controls_to_try_again(request.GET, build)}
        # With no query, nothing was asked wrongly. The benchmark only lacks the data so far.
        status = 400 if request.GET else 200
        return render(request, "reports/refused.html", {**context, **refusal}, status=status)
    return render(request, report.template, {**context, **own, **further})


def _context_of(report: Report) -> dict[str, object]:
    own = report.context()
    common = {
        "controls": report.all_controls(),
        "findings": report.findings(),
        "notes": report.footnotes(),
        "signatures": list(report.signatures().items()),
        "formats": TABLE_FORMATS + PLOT_FORMATS if report.has_plot else TABLE_FORMATS,
    }
    return {**common, **own}


def _scope_query(query: QueryDict) -> str:
    """The end of a link to another report that is to be on the same items."""
    kept = given_values(query, SCOPE_OPTIONS)
    return f"?{urlencode(kept)}" if kept else ""


def given_values(query: QueryDict, names: Sequence[str]) -> list[tuple[str, str]]:
    """The name and value of each of these options that the query sets."""
    return [(name, value) for name in names for value in query.getlist(name) if value]


def _controls_to_try_again(query: QueryDict, build: Callable[[QueryDict], Report]) -> list[Control]:
    """Those of the report as it opens, set as the refused request had them."""
    if not query:
        return []
    try:
        controls = build(QueryDict()).all_controls()
    except InputError:
        return []
    return [control._replace(value=query.get(control.name, control.value)) for control in controls]
