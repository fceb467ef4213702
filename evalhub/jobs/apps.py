"""Connects the quota and the endpoints' ledger when Django starts."""

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import pre_save


class JobsConfig(AppConfig):
    """The app of jobs, pieces, workers and spending."""

    name = "evalhub.jobs"

    def ready(self) -> None:
        # These load models, which Django allows only from here on.
        from evalhub.jobs.ledger import DatabaseLedger
        from evalhub.jobs.models import Job
        from evalhub.jobs.quota import charge
        from metrics.judge.spending import use_ledger

        pre_save.connect(charge, Job)
        if connection.vendor == "postgresql":
            use_ledger(DatabaseLedger())
