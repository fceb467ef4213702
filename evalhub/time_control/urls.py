from django.urls import path

from evalhub.time_control import views

urlpatterns = [
    path("b/<name>/generate/models/", views.trainings, name="trainings"),
    path("b/<name>/generate/models/<int:training>/", views.training, name="training"),
    path("b/<name>/generate/trajectory/", views.trajectory, name="trajectory"),
]
