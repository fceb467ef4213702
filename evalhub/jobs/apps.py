from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import pre_save


class JobsConfig(AppConfig):
    name = "evalhub.jobs"

    def ready(self) -> None:
        from evalhub.jobs.ledger import change_in_database
        from evalhub.jobs.models import Job
        from evalhub.jobs.quota import charge
        from metrics.judge import spending

        pre_save.connect(charge, Job)
        if connection.vendor == "postgresql":
            spending.change_ledger = change_in_database
