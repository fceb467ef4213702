from itertools import pairwise
from typing import Any

from django.db import models

from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.arrays import unpack
from evalhub.fields import JSONText
from metrics.arrays import Floats
from metrics.graph import Graph
from metrics.graph.splits import HeldOut

# The name of the kind, and the task of all its benchmarks.
GRAPH = "graph"


class WithoutArrays(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().defer("nodes", "shared", "hidden")


class Network(models.Model):
    """A graph benchmark's graph. The seed of its split is not kept."""

    benchmark = models.OneToOneField(Benchmark, models.CASCADE, related_name="network")
    node_count = models.PositiveIntegerField()
    training_count = models.PositiveIntegerField()
    validation_count = models.PositiveIntegerField()
    test_count = models.PositiveIntegerField()
    metrics = JSONText()
    # Of the training graph and the classes.
    digest = models.CharField(max_length=64)
    # What was done to the file's graph.
    notes = JSONText()
    # The names of those that were `kept`, in order, and `dropped`.
    nodes = JSONText()
    # training, validation and any classes.
    shared = models.BinaryField()
    # test
    hidden = models.BinaryField()

    objects = WithoutArrays()

    class Meta:
        base_manager_name = "objects"

    def training(self) -> Graph:
        return Graph(self.node_count, unpack(self.shared)["training"])

    def validation(self) -> HeldOut:
        return HeldOut(*unpack(self.shared)["validation"])

    def test(self) -> HeldOut:
        return HeldOut(*unpack(self.hidden)["test"])


class GraphOutput(models.Model):
    system = models.OneToOneField(System, models.CASCADE, related_name="graph_output")
    # The graphs' edges in turn, where each graph starts, and any scores of the test pairs.
    arrays = models.BinaryField()

    def load(self, node_count: int) -> tuple[list[Graph], Floats | None]:
        arrays = unpack(self.arrays)
        return [Graph(node_count, arrays["edges"][a:b]) for a, b in pairwise(arrays["starts"])], arrays.get("scores")


class GraphScores(models.Model):
    system = models.ForeignKey(System, models.CASCADE, related_name="graph_scores", db_index=False)
    version = models.PositiveIntegerField()
    # By metric: value, spread and flags.
    values = JSONText()
    # Any `contributions` of the test pairs to the AUC.
    arrays = models.BinaryField()
    # The first graph's degree distribution, and the paths that draw it.
    degrees = JSONText()
    drawing = JSONText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "version"], name="one_graph_score_per_version")]
