"""The Django app that holds the tables of graph benchmarks."""

from django.apps import AppConfig


class GraphConfig(AppConfig):
    """Its label is not its folder's name."""

    name = "evalhub.kinds.graph"
    # Stored databases and backups know its tables by this.
    label = "graphs"
