"""The Django app."""

from django.apps import AppConfig


class TrainingConfig(AppConfig):
    """Stored databases and backups know its tables by the label `time_control`."""

    name = "evalhub.training"
    label = "time_control"
