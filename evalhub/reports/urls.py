"""The addresses of the reports' pages."""

from django.urls import path

from evalhub.benchmarks.corrections.pages import correction_urls
from evalhub.reports.corrections import COMBINATIONS, SNAPSHOTS
from evalhub.reports.options import REPORTS
from evalhub.reports.views import items, leaderboard, reports, snapshots, suites

urlpatterns = [
    path("b/<name>/", leaderboard.leaderboard, name="leaderboard"),
    *(
        path(f"b/<name>/{entry.path}", reports.report_page(name), name=name)
        for name, entry in REPORTS.items()
        if entry.path
    ),
    path("b/<name>/correlation/combine/change/", reports.change_combination, name="change-combination"),
    path("b/<name>/items/", items.items, name="items"),
    path("b/<name>/items/<int:number>/", items.item, name="item"),
    path("b/<name>/snapshots/", snapshots.take_snapshot, name="take-snapshot"),
    path("b/<name>/snapshots/<slug:key>/", snapshots.snapshot, name="snapshot"),
    *correction_urls(SNAPSHOTS, "snapshots"),
    *correction_urls(COMBINATIONS, "metrics/combinations"),
    path("s/<name>/rename/", suites.rename_suite, name="rename-suite"),
    path("s/<name>/delete/", suites.delete_suite, name="delete-suite"),
    path("new-suite/", suites.new_suite, name="new-suite"),
    path("s/<name>/", suites.suite, name="suite"),
]
