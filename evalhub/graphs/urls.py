from django.urls import path

from evalhub.graphs import views

urlpatterns = [
    path("new/graph/", views.new_benchmark, name="new-graph-benchmark"),
    path("b/<name>/graphs/", views.graphs, name="graphs"),
    path("b/<name>/graphs/<int:system>.svg", views.drawing, name="drawing"),
]
