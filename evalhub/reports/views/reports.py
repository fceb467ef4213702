"""The page that each report gets from its entry."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import Access, View, benchmark_page
from evalhub.common.pages import errors_as_messages
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.options import REPORTS
from evalhub.reports.trust.combination import CombinationReport
from evalhub.reports.views.pills import pills_context
from evalhub.reports.views.rendering import report_response


def report_page(name: str) -> View:
    """The view for the report that `REPORTS` has under this name."""
    entry = REPORTS[name]

    @benchmark_page(kind=entry.kind)
    def page(request: HttpRequest, access: Access) -> HttpResponseBase:
        board = Board(access)
        context = {"access": access, "title": entry.title, **pills_context(entry.group, access)}
        file_stem = f"{access.benchmark.name}-{name}"
        return report_response(request, lambda query: build_report(name, board, query), file_stem, context)

    return page


@require_POST
@benchmark_page("member")
def change_combination(request: HttpRequest, access: Access) -> HttpResponseBase:
    """Store the combination that its report shows, as a column."""
    with errors_as_messages(request):
        report = build_report("combination", Board(access), request.POST)
        assert isinstance(report, CombinationReport)
        stored = report.store()
        messages.success(request, f"Added the column {stored.column_name}.")
    return redirect(access.benchmark)
