"""The tables of graph benchmarks, and the shapes of the JSON in them."""

from itertools import pairwise
from typing import Any, TypedDict

from django.db import models

from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.arrays import unpack
from evalhub.fields import JSONText
from metrics.arrays import Floats, Ints
from metrics.graph import Graph
from metrics.graph.splits import HeldOut

# The name of the kind, and the task of all its benchmarks.
GRAPH = "graph"


class NodeNames(TypedDict):
    """`Network.nodes`: the names that the nodes have in the user's files."""

    # Those of the largest component. A node's number is its index here.
    kept: list[str]
    dropped: list[str]


class StoredGraphScore(TypedDict):
    """One metric's entry in `GraphScores.values`."""

    # The mean over the system's graphs. None is undefined.
    value: float | None
    # Their standard deviation.
    spread: float | None
    flags: list[str]


class WithoutArrays(models.Manager[Any]):
    """Loads a graph's large fields only when they are read, since most pages need just its counts."""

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
    # A `NodeNames`.
    nodes = JSONText()
    # The arrays `training`, `validation` and perhaps `classes`.
    shared = models.BinaryField()
    # The array `test`.
    hidden = models.BinaryField()

    objects = WithoutArrays()

    class Meta:
        base_manager_name = "objects"

    @property
    def node_names(self) -> NodeNames:
        """The field `nodes`, with its type."""
        names: NodeNames = self.nodes
        return names

    def classes(self) -> Ints | None:
        """Each node's class, if the benchmark was given them."""
        return unpack(self.shared).get("classes")

    def training(self) -> Graph:
        """What generators and submitters get. It has all the nodes, and is connected."""
        return Graph(self.node_count, unpack(self.shared)["training"])

    def validation(self) -> HeldOut:
        """Held-out edges and as many non-edges, which generators may use to decide when to stop."""
        return HeldOut(*unpack(self.shared)["validation"])

    def test(self) -> HeldOut:
        """The hidden edges and as many non-edges, on which systems are scored."""
        return HeldOut(*unpack(self.hidden)["test"])


class GraphOutput(models.Model):
    """All that one system made."""

    system = models.OneToOneField(System, models.CASCADE, related_name="graph_output")
    # The graphs' edges in turn, where each graph starts, and any scores of the test pairs.
    arrays = models.BinaryField()

    def load(self, node_count: int) -> tuple[list[Graph], Floats | None]:
        """Its graphs, and its scores of the test pairs if it gave any."""
        arrays = unpack(self.arrays)
        graphs = [Graph(node_count, arrays["edges"][start:end]) for start, end in pairwise(arrays["starts"])]
        return graphs, arrays.get("scores")


class GraphScores(models.Model):
    """One system's scores under one version of the graph metrics, with what its plots need."""

    system = models.ForeignKey(System, models.CASCADE, related_name="graph_scores", db_index=False)
    version = models.PositiveIntegerField()
    # A `StoredGraphScore` for each metric.
    values = JSONText()
    # Any `contributions` of the test pairs to the AUC.
    arrays = models.BinaryField()
    # The first graph's degree distribution, and the paths that draw it.
    degrees = JSONText()
    drawing = JSONText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "version"], name="one_graph_score_per_version")]
