"""The playground's address."""

from django.urls import path

from evalhub.kinds.text.generation import views

urlpatterns = [path("b/<name>/generate/playground/", views.playground, name="playground")]
