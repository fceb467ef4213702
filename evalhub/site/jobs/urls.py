"""The addresses of the Jobs page and its buttons."""

from django.urls import path

from evalhub.site.jobs import views

urlpatterns = [
    path("b/<name>/jobs/", views.jobs, name="jobs"),
    path("b/<name>/jobs/<int:job>/cancel/", views.cancel_job, name="cancel-job"),
    path("b/<name>/jobs/<int:job>/retry/", views.retry_job, name="retry-job"),
]
