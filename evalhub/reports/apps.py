"""Has the reports refreshed whenever a job ends."""

from django.apps import AppConfig


class ReportsConfig(AppConfig):
    """The app of the cached parts of reports."""

    name = "evalhub.reports"

    def ready(self) -> None:
        # Both load models, which Django allows only from here on.
        from evalhub.jobs.runner import job_ended
        from evalhub.reports.refresh import refresh_reports

        job_ended.connect(refresh_reports)
