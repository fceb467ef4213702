"""Freezing a leaderboard, and reading the frozen copy."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.common.pages import errors_as_messages
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.snapshots import Frozen, freeze, visible_snapshots
from evalhub.reports.views.rendering import report_response


@require_POST
@benchmark_page("member", "any")
def take_snapshot(request: HttpRequest, access: Access) -> HttpResponseBase:
    """Freeze the leaderboard with the options that its page had, and go to the copy."""
    with errors_as_messages(request):
        report = build_report("leaderboard", Board(access), request.POST)
        return redirect(freeze(report))
    return redirect(access.benchmark)


@benchmark_page(kind="any")
def snapshot(request: HttpRequest, access: Access, key: str) -> HttpResponseBase:
    """A frozen copy, which takes no options."""
    found = get_object_or_404(visible_snapshots(access), key=key)
    context = {"access": access, "title": "Snapshot", "snapshot": found}
    return report_response(request, lambda query: Frozen(found), f"{access.benchmark.name}-{key}", context)
