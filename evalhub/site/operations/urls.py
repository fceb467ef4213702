"""The addresses of the health check and the Server page."""

from django.urls import path

from evalhub.site.operations import views

urlpatterns = [path("health", views.health, name="health"), path("server/", views.server, name="server")]
