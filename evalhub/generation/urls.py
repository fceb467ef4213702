"""The addresses of the pages under Generate."""

from django.urls import path

from evalhub.benchmarks.corrections.pages import correction_urls
from evalhub.generation import views
from evalhub.generation.corrections import RUNS

urlpatterns = [
    path("b/<name>/generate/", views.runs, name="runs"),
    path("b/<name>/generate/new/", views.new_run, name="new-run"),
    path("b/<name>/generate/<int:run>/", views.run, name="run"),
    *correction_urls(RUNS, "generate"),
]
