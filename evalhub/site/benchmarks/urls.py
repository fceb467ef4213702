"""The addresses of the pages that every kind of benchmark has."""

from django.urls import path

from evalhub.benchmarks.corrections.pages import correction_urls
from evalhub.benchmarks.system_corrections import SYSTEMS
from evalhub.site.benchmarks import views

urlpatterns = [
    path("", views.home, name="home"),
    path("new/", views.new_benchmark, name="new-benchmark"),
    path("new/<slug:kind_name>/", views.new_benchmark, name="new-benchmark-of-kind"),
    path("b/<name>/add/outputs/", views.add_outputs, name="add-outputs"),
    path("b/<name>/settings/", views.settings, name="settings"),
    path("b/<name>/settings/task/", views.task, name="task"),
    path("b/<name>/settings/task/reveal/", views.reveal, name="reveal"),
    path("b/<name>/settings/delete/", views.delete, name="delete-benchmark"),
    path("b/<name>/settings/rename/", views.rename, name="rename-benchmark"),
    *correction_urls(SYSTEMS, "settings/systems"),
    path("b/<name>/settings/systems/", views.systems, name="systems"),
    path("b/<name>/settings/systems/<int:system>/withdraw/", views.withdraw_system, name="withdraw-system"),
]
