"""The addresses of a graph benchmark's own pages."""

from django.urls import path

from evalhub.kinds.graph import views

urlpatterns = [
    path("b/<name>/graphs/", views.graphs, name="graphs"),
    path("b/<name>/graphs/<int:system>.svg", views.drawing, name="drawing"),
]
