from django.apps import AppConfig


class GraphConfig(AppConfig):
    name = "evalhub.kinds.graph"
    # Stored databases and backups know its tables by this.
    label = "graphs"
