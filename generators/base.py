"""What every generator and constraint is: one class with one typed options object."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from pydantic import ConfigDict, Field

from generators.tasks import Problem
from metrics.arrays import Floats
from metrics.base import Options
from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint

if TYPE_CHECKING:
    from torch import Tensor

    from generators.runtime.drafts import Draft
    from generators.runtime.writer import Writer

EXAMPLE = Problem("It rains.", "It is grey.", "It is wet.", ("rain",))
# A worker's piece should be many times what a generator writes at once.
PIECE_BATCHES = 8
SoftLoss = Callable[["Draft"], "Tensor"]


class PartOptions(Options):
    model_config = ConfigDict(allow_inf_nan=False)


PartOptionsT = TypeVar("PartOptionsT", bound=PartOptions)


class Part(Generic[PartOptionsT]):
    options_type: ClassVar[type[PartOptions]]

    def __init__(self, name: str, options: PartOptionsT) -> None:
        self.name, self.options = name, options
        # For each of `models()`, filled in before `check`.
        self.checkpoints: dict[str, Checkpoint] = {}

    def models(self) -> dict[str, str]:
        """The local models that it needs, by option. The name of such an option ends in "model"."""
        return {key: value for key, value in self.options if key.endswith("model") and value}

    def named_models(self) -> list[str]:
        """Those that the options ask for by name, which an operator must have allowed."""
        return list(self.models().values())

    def load(self, generator: "Generator[Any]") -> None:
        """Do now what would otherwise slow the first item down."""


class Trace:
    """Curves by step, for the playground. Each step is also where a cancelled job stops."""

    def __init__(self, on_step: Callable[[], None] = lambda: None) -> None:
        self.curves: dict[str, list[float]] = defaultdict(list)
        self._on_step = on_step

    def step(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            self.curves[name].append(float(value))
        self._on_step()


class ConstraintOptions(PartOptions):
    threshold: float | None = None
    """The constraint is met at or below this loss. Unset: it is only a preference."""
    loose: float | None = None
    """Where MuCoCO's threshold starts. Unset: at the threshold."""
    weight: float = Field(0.1, ge=0)
    """Its share of the energy."""
    rank: float = Field(0, ge=0)
    """Its weight beside the negative log-likelihood per token, when finished texts are ranked."""


ConstraintOptionsT = TypeVar("ConstraintOptionsT", bound=ConstraintOptions)


class Constraint(Part[ConstraintOptionsT], ABC):
    """A loss on outputs: lower is better."""

    options_type: ClassVar[type[PartOptions]] = ConstraintOptions
    # The part of a problem that it reads.
    needs = ""
    asks_for_words: ClassVar[bool] = False
    # Its gradient costs a pass through a network.
    costly: ClassVar[bool] = False

    def check(self, generator: "Generator[Any]") -> None:
        """Refuse what cannot work, without loading any model."""

    @property
    def limit(self) -> float | None:
        return self.options.threshold

    def load(self, generator: "Generator[Any]") -> None:
        self.losses(EXAMPLE, [EXAMPLE.source])
        if generator.differentiates:
            self.soft(EXAMPLE, generator.writer)  # type: ignore[attr-defined]

    @abstractmethod
    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats: ...

    def energies(self, problem: Problem, texts: Sequence[str]) -> Floats:
        """What a sampler of texts weighs."""
        return self.losses(problem, texts)

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        """A differentiable loss for each sequence of a draft. Gradient-based decoders need it."""
        raise NotImplementedError

    def tokens(self, problem: Problem, writer: "Writer") -> list[int]:
        """Those that a decoder must consider, however unlikely its model finds them."""
        return []


class GeneratorOptions(PartOptions):
    prompt: str = Field("{source}", max_length=20_000)
    """What the model reads. {source}, {left}, {right} and {keywords} are filled in; {end} is its end token."""
    max_tokens: int = Field(128, ge=1, le=32_768)
    """The longest output."""


class Generator(Part[PartOptionsT], ABC):
    title: ClassVar[str]
    # Raise this when outputs change, so that no stored run is resumed by another algorithm.
    version: ClassVar[int] = 1
    # Settings by preset and then by task, where "" is any task.
    presets: ClassVar[dict[str, dict[str, dict[str, Any]]]] = {"fast": {}}
    # Whether it takes the task's constraints. If not, it has only those that a user names.
    guided: ClassVar[bool] = True
    differentiates: ClassVar[bool] = False
    # How many items it may work on at once.
    concurrency = 1
    # The tasks that it can do. Empty: any.
    tasks: ClassVar[tuple[str, ...]] = ()

    def __init__(self, name: str, options: PartOptionsT, constraints: Sequence[Constraint[Any]]) -> None:
        super().__init__(name, options)
        self.constraints = list(constraints)

    @property
    def piece_size(self) -> int:
        """How many items a worker takes at a time."""
        return PIECE_BATCHES * self.concurrency

    @property
    def allows_missing(self) -> bool:
        """Whether a run may end without the items for which `decode` raised `NoOutput`."""
        return False

    def can_reuse(self, differing: Mapping[str, Any]) -> bool:
        """Whether outputs that were written with these other values of its options are what it would write."""
        return not differing

    def check(self) -> None:
        """Refuse what cannot work, without loading any model."""
        for constraint in self.constraints:
            if self.differentiates and type(constraint).soft is Constraint.soft:
                raise InputError(
                    f"{self.name} needs gradients, and {constraint.name} has none. mix-and-match and best-of-n take it."
                )
            constraint.check(self)

    def losses(self, problem: Problem, text: str) -> dict[str, tuple[float, float | None]]:
        """An output's loss under each constraint, with that constraint's limit."""
        return {each.name: (float(each.losses(problem, [text])[0]), each.limit) for each in self.constraints}

    @abstractmethod
    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        """The output. It may depend on nothing but the options, the problem and the seed."""


class ProblemError(InputError):
    """About the problem at this index of a batch."""

    def __init__(self, at: int, error: InputError) -> None:
        super().__init__(str(error))
        self.at = at


class BatchGenerator(Generator[PartOptionsT]):
    """Writes many outputs together. Each must come out as it would alone."""

    @abstractmethod
    def decode_all(
        self, problems: Sequence[Problem], seeds: Sequence[int], on_step: Callable[[], None]
    ) -> Iterator[tuple[int, str, float]]:
        """As each is finished: its index, its text, and its share of the time in seconds."""

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        return next(self.decode_all([problem], [seed], lambda: trace.step({})))[1]
