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

# From [pair, 2] to how likely each pair is to be an edge.
Scorer = Callable[[Ints], Floats]


@dataclass
class Task:
    """All that a generator gets. The test edges are scored afterwards, through its Scorer."""

    training: Graph
    validation: HeldOut
    seed: int = 0
    progress: Callable[[float, str], None] = lambda fraction, step: None
    # What the generator measured, by name, and its curves as (x, y) points.
    facts: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])

    def auc(self, scorer: Scorer) -> float:
        return auc(*self.validation.scored_by(scorer))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.facts[f"{stage}_seconds"] = self.facts.get(f"{stage}_seconds", 0) + time.perf_counter() - started


@dataclass
class Generated:
    graphs: list[Graph]
    scorer: Scorer


class GraphOptions(Options):
    model_config = ConfigDict(allow_inf_nan=False)


class SampleOptions(GraphOptions):
    graphs: int = Field(5, ge=0, le=100)
    """How many to draw."""


OptionsT = TypeVar("OptionsT", bound=GraphOptions)


class GraphGenerator(ABC, Generic[OptionsT]):
    title: ClassVar[str]
    options_type: ClassVar[type[GraphOptions]] = GraphOptions
    # Raise this when results change.
    version: ClassVar[int] = 1
    libraries: ClassVar[tuple[str, ...]] = ("torch",)
    # For a method whose time or memory grows with the square of their number.
    most_nodes: ClassVar[int] = 2_000_000

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    @abstractmethod
    def generate(self, task: Task) -> Generated: ...
