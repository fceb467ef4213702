"""The addresses of the pages for training."""

from django.urls import path

from evalhub.benchmarks.corrections.pages import correction_urls
from evalhub.training import views
from evalhub.training.corrections import MODELS

urlpatterns = [
    path("b/<name>/generate/models/", views.trainings, name="trainings"),
    path("b/<name>/generate/models/<int:training>/", views.training, name="training"),
    *correction_urls(MODELS, "generate/models"),
    path("b/<name>/generate/trajectory/", views.trajectory, name="trajectory"),
]
