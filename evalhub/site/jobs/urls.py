from django.urls import path

from evalhub.site.jobs import views

urlpatterns = [
    path("b/<name>/jobs/", views.jobs, name="jobs"),
    path("b/<name>/jobs/<int:job>/cancel/", views.change_job, {"action": "cancel"}, name="cancel-job"),
    path("b/<name>/jobs/<int:job>/retry/", views.change_job, {"action": "retry"}, name="retry-job"),
]
