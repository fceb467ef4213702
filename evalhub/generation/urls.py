from django.urls import path

from evalhub.generation import views

urlpatterns = [
    path("b/<name>/generate/", views.runs, name="runs"),
    path("b/<name>/generate/new/", views.new_run, name="new-run"),
    path("b/<name>/generate/playground/", views.playground, name="playground"),
    path("b/<name>/generate/<int:run>/", views.run, name="run"),
]
