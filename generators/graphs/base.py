"""What every graph generator is: one class with one typed options object."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import ConfigDict, Field

from metrics.arrays import Floats, Ints
from metrics.base import Options
from metrics.graph import Graph
from metrics.graph.links import auc
from metrics.graph.splits import HeldOut

# From [pair, 2] nodes to how likely each pair is to be an edge. Only the order of the scores matters.
Scorer = Callable[[Ints], Floats]


@dataclass
class GraphProblem:
    """All that a graph generator gets. The test edges are scored afterwards, through its `Scorer`.

    Attributes:
        training: The graph to learn from.
        validation: Held-out edges and as many pairs with no edge, by which to stop training or choose a setting.
        seed: The seed of all the generator's random numbers.
        progress: Takes the share of the work that is done, and the step's name. A cancelled job stops there.
        facts: What the generator measured, by any names. The values must be fit for JSON.
        curves: The generator's curves, as (x, y) points by name.
    """

    training: Graph
    validation: HeldOut
    seed: int = 0
    progress: Callable[[float, str], None] = lambda fraction, step: None
    facts: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of random numbers that depends on the seed and on `purpose`, and on no other stream's use."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def auc(self, scorer: Scorer) -> float:
        """The area under the ROC curve of the scorer, on the validation pairs."""
        return auc(*self.validation.scored_by(scorer))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        """Add the time that a block takes to the fact "STAGE_seconds"."""
        started = time.perf_counter()
        yield
        key = f"{stage}_seconds"
        self.facts[key] = self.facts.get(key, 0) + time.perf_counter() - started


@dataclass
class Generated:
    """What a graph generator returns.

    Attributes:
        graphs: Graphs on the training graph's nodes. A method that only scores pairs returns none.
        scorer: A function from a [pair, 2] array of nodes to a score for each pair.
    """

    graphs: list[Graph]
    scorer: Scorer


class GraphOptions(Options):
    """The base of a graph generator's options. The string under a field is its help."""

    model_config = ConfigDict(allow_inf_nan=False)


class SampleOptions(GraphOptions):
    """The options of a generator that draws graphs."""

    graphs: int = Field(5, ge=0, le=100)
    """How many graphs to draw."""


OptionsT = TypeVar("OptionsT", bound=GraphOptions)


class GraphGenerator(ABC, Generic[OptionsT]):
    """A method that learns from one graph, to draw graphs like it or to score pairs of its nodes.

    A subclass sets `title` and `options_type`, and defines `generate`. A package offers it under the entry point
    group `evalhub.graph_generators`. Its docstring is the description that users see.

    Args:
        options: An instance of its `options_type`.

    Example:
        >>> class Copy(GraphGenerator[GraphOptions]):
        ...     title = "Copy"
        ...     def generate(self, problem):
        ...         return Generated([problem.training], lambda pairs: np.zeros(len(pairs)))
        >>> validation = HeldOut(np.array([[0, 2]]), np.array([[0, 3]]))
        >>> problem = GraphProblem(Graph(4, [(0, 1), (1, 2), (2, 3)]), validation)
        >>> problem.auc(Copy(GraphOptions()).generate(problem).scorer)
        0.5
    """

    title: ClassVar[str]
    options_type: ClassVar[type[GraphOptions]] = GraphOptions
    # Raise this when results change.
    version: ClassVar[int] = 1
    # The installed packages whose versions a run records.
    libraries: ClassVar[tuple[str, ...]] = ()
    # A method whose time or memory grows with the square of the number of nodes lowers this.
    most_nodes: ClassVar[int] = 2_000_000

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    @abstractmethod
    def generate(self, problem: GraphProblem) -> Generated:
        """Learn from the problem's training graph. The result may depend only on the problem and the options.

        Args:
            problem: The training graph, the validation pairs and the seed.

        Returns:
            The graphs that it drew, and its scorer of pairs.
        """
