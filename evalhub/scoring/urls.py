"""The addresses of the pages for metrics and imported scores."""

from django.urls import path

from evalhub.benchmarks.corrections.pages import correction_urls
from evalhub.scoring import views
from evalhub.scoring.corrections import COLUMNS

urlpatterns = [
    path("b/<name>/add/scores/", views.add_scores, name="add-scores"),
    path("b/<name>/metrics/", views.metrics, name="metrics"),
    path("b/<name>/metrics/add/<metric>/", views.add_column, name="add-column"),
    path("b/<name>/metrics/<int:column>/correct/", views.correct_score, name="correct-score"),
    *correction_urls(COLUMNS, "metrics"),
    path("b/<name>/rescore/", views.rescore, name="rescore"),
]
