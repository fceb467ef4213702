"""A metric, a text generator and a graph generator that evalhub finds by their entry points."""

import numpy as np
from pydantic import Field

from generators.base import Generator, PartOptions, Trace
from generators.graphs.base import Generated, GraphGenerator, GraphProblem, SampleOptions
from generators.tasks import Problem
from metrics import Metric
from metrics.arrays import Floats
from metrics.batch import Batch
from metrics.graph import Graph


class Questions(Metric):
    """The percentage of outputs that end with a question mark."""

    name = title = "questions"
    needs = None

    def statistics(self, batch: Batch) -> Floats:
        return 100.0 * np.reshape([text.endswith("?") for text in batch.outputs], (batch.runs, batch.items, 1))


class LeadOptions(PartOptions):
    words: int = Field(10, ge=1)
    """How many words of the source to keep."""


class Lead(Generator[LeadOptions]):
    """The first words of the source."""

    title = "Lead"
    options_type = LeadOptions
    guided = False

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        return " ".join(problem.source.split()[: self.options.words])


class ChungLu(GraphGenerator[SampleOptions]):
    """Draws both ends of each edge in proportion to the degrees. A pair's score is the product of its degrees."""

    title = "Chung-Lu"
    options_type = SampleOptions

    def generate(self, problem: GraphProblem) -> Generated:
        training = problem.training
        degrees = training.degrees
        rng = problem.rng("edges")
        graphs = []
        for _ in range(self.options.graphs):
            edges = rng.choice(training.size, size=(len(training), 2), p=degrees / degrees.sum())
            graphs.append(Graph(training.size, edges))
        return Generated(graphs, scorer=lambda pairs: degrees[pairs].prod(1).astype(float))
