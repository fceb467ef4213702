from django.urls import path

from evalhub.scoring import views

urlpatterns = [
    path("b/<name>/add/scores/", views.add_scores, name="add-scores"),
    path("b/<name>/metrics/", views.metrics, name="metrics"),
    path("b/<name>/metrics/add/<metric>/", views.add_column, name="add-column"),
    path("b/<name>/metrics/<int:column>/remove/", views.remove_column, name="remove-column"),
    path("b/<name>/rescore/", views.rescore, name="rescore"),
]
