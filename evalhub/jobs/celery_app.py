from celery import Celery

app = Celery("evalhub", include=["evalhub.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
