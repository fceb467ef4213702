from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "evalhub.training"
    # Stored databases and backups know its tables by this.
    label = "time_control"
