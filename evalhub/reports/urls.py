from django.urls import path

from evalhub.benchmarks.corrections.pages import correction_urls
from evalhub.reports import item_pages, views
from evalhub.reports.corrections import COMBINATIONS, SNAPSHOTS
from evalhub.reports.options import REPORTS

urlpatterns = [
    path("b/<name>/", views.leaderboard, name="leaderboard"),
    *(
        path(f"b/<name>/{entry.path}", views.report_page(name), name=name)
        for name, entry in REPORTS.items()
        if entry.path
    ),
    path("b/<name>/correlation/combine/change/", views.change_combination, name="change-combination"),
    path("b/<name>/items/", item_pages.items, name="items"),
    path("b/<name>/items/<int:number>/", item_pages.item, name="item"),
    path("b/<name>/snapshots/", views.take_snapshot, name="take-snapshot"),
    path("b/<name>/snapshots/<slug:key>/", views.snapshot, name="snapshot"),
    *correction_urls(SNAPSHOTS, "snapshots"),
    *correction_urls(COMBINATIONS, "metrics/combinations"),
    path("s/<name>/rename/", views.rename_suite, name="rename-suite"),
    path("s/<name>/delete/", views.delete_suite, name="delete-suite"),
    path("new-suite/", views.new_suite, name="new-suite"),
    path("s/<name>/", views.suite, name="suite"),
]
