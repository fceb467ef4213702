"""What every generator and constraint is: one class with one typed options object."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, SupportsFloat, TypeVar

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

# Running a part once on this problem loads its models.
WARM_UP_PROBLEM = Problem(source="It rains.", left="It is grey.", right="It is wet.", keywords=("rain",))
# A worker's piece should be many times what a generator writes at once.
PIECE_BATCHES = 8
# From a batch of soft sequences to a differentiable loss for each.
SoftLoss = Callable[["Draft"], "Tensor"]


class PartOptions(Options):
    """The options of a generator or a constraint.

    Each field of a subclass becomes a setting, a field of the forms and a line of `evalhub generators`.
    The string under a field is its help.

    Example:
        >>> class LeadOptions(PartOptions):
        ...     words: int = Field(10, ge=1, description="How many words of the source to keep.")
        >>> LeadOptions(words="3").words
        3
    """

    model_config = ConfigDict(allow_inf_nan=False)


PartOptionsT = TypeVar("PartOptionsT", bound=PartOptions)


class Part(Generic[PartOptionsT]):
    """What generators and constraints share: a name, options, and the models that those options name."""

    options_type: ClassVar[type[PartOptions]]

    def __init__(self, name: str, options: PartOptionsT) -> None:
        self.name = name
        self.options = options
        # For each of `models()`, filled in before `check`.
        self.checkpoints: dict[str, Checkpoint] = {}

    def models(self) -> dict[str, str]:
        """The local models that it needs, by option. The name of such an option ends in "model"."""
        return {key: value for key, value in self.options if key.endswith("model") and value}

    def named_models(self) -> list[str]:
        """The models that the options ask for by name, which an operator must have allowed."""
        return list(self.models().values())

    def load(self, generator: "Generator[Any]") -> None:
        """Do now what would otherwise slow the first item down."""


class Trace:
    """Curves by step, for the playground. Each step is also where a cancelled job stops.

    Args:
        on_step: Is called after each step, and may raise an exception to stop the generator.

    Example:
        >>> trace = Trace()
        >>> trace.step({"energy": 2})
        >>> trace.step({"energy": 1.5})
        >>> trace.curves["energy"]
        [2.0, 1.5]
    """

    def __init__(self, on_step: Callable[[], None] = lambda: None) -> None:
        self.curves: dict[str, list[float]] = defaultdict(list)
        self._on_step = on_step

    def step(self, values: Mapping[str, SupportsFloat]) -> None:
        """Add each value to the curve of its name. A step with nothing to plot passes no values."""
        for name, value in values.items():
            self.curves[name].append(float(value))
        self._on_step()


class ConstraintOptions(PartOptions):
    """The options that every constraint has."""

    threshold: float | None = None
    """The constraint is met at or below this loss. If it is unset, the constraint is only a preference."""
    loose: float | None = None
    """The value from which MuCoCO tightens the threshold. If it is unset, MuCoCO starts at the threshold."""
    weight: float = Field(0.1, ge=0)
    """The weight of this constraint's loss in the energy that a generator minimises."""
    rank: float = Field(0, ge=0)
    """The weight of its loss beside the negative log-likelihood per token, when finished texts are ranked."""


ConstraintOptionsT = TypeVar("ConstraintOptionsT", bound=ConstraintOptions)


class Constraint(Part[ConstraintOptionsT], ABC):
    """A loss on outputs: lower is better.

    A subclass defines `losses`, and `soft` if gradient methods should take it. A package offers it under the
    entry point group `evalhub.constraints`. Its docstring is the description that users see.

    Args:
        name: Its name in the setting `constraints`.
        options: An instance of its `options_type`.

    Example:
        >>> import numpy as np
        >>> class NoCommas(Constraint):
        ...     def losses(self, problem, texts):
        ...         return np.array([text.count(",") for text in texts], float)
        >>> NoCommas("no-commas", ConstraintOptions()).losses(Problem(), ["Yes, well, no.", "Yes."]).tolist()
        [2.0, 0.0]
    """

    options_type: ClassVar[type[PartOptions]] = ConstraintOptions
    # The field of a `Problem` that it reads, if any.
    needs = ""
    # Whether it wants certain words in the output, which FUDGE can then steer to.
    asks_for_words: ClassVar[bool] = False
    # Whether its gradient costs a pass through a network.
    costly: ClassVar[bool] = False

    def check(self, generator: "Generator[Any]") -> None:
        """Raise an `InputError` if it cannot work with this generator. Load no model."""

    @property
    def limit(self) -> float | None:
        """The threshold, in the units of the loss."""
        return self.options.threshold

    def load(self, generator: "Generator[Any]") -> None:
        """Compute a loss once, which loads the models."""
        self.losses(WARM_UP_PROBLEM, [WARM_UP_PROBLEM.source])
        if generator.differentiates:
            self.soft(WARM_UP_PROBLEM, generator.writer)  # type: ignore[attr-defined]

    @abstractmethod
    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        """Score finished texts.

        Args:
            problem: What the texts were written for.
            texts: Candidates for its output.

        Returns:
            One loss for each text.
        """

    def energies(self, problem: Problem, texts: Sequence[str]) -> Floats:
        """Its term in the energy of a sampler such as Mix and Match. By default this is the loss."""
        return self.losses(problem, texts)

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        """Make the differentiable loss that gradient methods need. docs/generators.md has an example.

        Args:
            problem: What is being written.
            writer: The generator's language model, whose tokens the soft sequences are over.

        Returns:
            A function from a `Draft` to a tensor with one loss for each of its sequences.
        """
        raise NotImplementedError

    def tokens(self, problem: Problem, writer: "Writer") -> list[int]:
        """The tokens that a decoder must consider, however unlikely its model finds them."""
        return []


class ConstraintLoss(NamedTuple):
    """An output's loss under a constraint, and the highest loss that meets that constraint."""

    loss: float
    limit: float | None


class GeneratorOptions(PartOptions):
    """The options of a generator that prompts a language model."""

    prompt: str = Field("{source}", max_length=20_000)
    """The text that the model reads. {source}, {left}, {right} and {keywords} are filled in; {end} is its end token."""
    max_tokens: int = Field(128, ge=1, le=32_768)
    """The most tokens that an output may have."""


class Generator(Part[PartOptionsT], ABC):
    """A method that writes one output for a problem.

    A subclass sets `title` and `options_type`, and defines `decode`. A package offers it under the entry point
    group `evalhub.generators`. Its docstring is the description that users see.

    Args:
        name: The name that it was asked for by.
        options: An instance of its `options_type`.
        constraints: What its outputs should satisfy. Their losses are recorded whether or not it follows them.

    Example:
        >>> class Shout(Generator[PartOptions]):
        ...     title = "Shout"
        ...     options_type = PartOptions
        ...     def decode(self, problem, seed, trace):
        ...         return problem.source.upper()
        >>> Shout("shout", PartOptions(), []).decode(Problem("It rains."), 0, Trace())
        'IT RAINS.'
    """

    title: ClassVar[str]
    # Raise this when outputs change, so that no stored run is resumed by another algorithm.
    version: ClassVar[int] = 1
    # Settings by preset and then by task, where "" is any task.
    presets: ClassVar[dict[str, dict[str, dict[str, Any]]]] = {"fast": {}}
    # Whether it takes the task's constraints. If not, it has only those that a user names.
    guided: ClassVar[bool] = True
    # Whether it needs the gradients of its constraints.
    differentiates: ClassVar[bool] = False
    # How many items it may work on at once.
    concurrency = 1
    # The tasks that it can do. If this is empty, it can do any.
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
        """Raise an `InputError` if the options, models and constraints cannot work together. Load no model."""
        for constraint in self.constraints:
            has_gradients = type(constraint).soft is not Constraint.soft
            if self.differentiates and not has_gradients:
                raise InputError(
                    f"{self.name} needs gradients, and {constraint.name} has none. mix-and-match and best-of-n take it."
                )
            constraint.check(self)

    def losses(self, problem: Problem, text: str) -> dict[str, ConstraintLoss]:
        """An output's loss under each constraint, by that constraint's name."""
        losses = {}
        for constraint in self.constraints:
            loss = float(constraint.losses(problem, [text])[0])
            losses[constraint.name] = ConstraintLoss(loss, constraint.limit)
        return losses

    @abstractmethod
    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        """Write the output, which may depend on nothing but the options, the problem and the seed.

        Args:
            problem: All that the generator sees of an item.
            seed: The seed of this item's random numbers.
            trace: A method that takes many steps reports each to it, so that it can be plotted and cancelled.

        Returns:
            The output. An empty one is scored like any other.

        Raises:
            NoOutput: If this item failed, and others may still succeed.
        """


class ProblemError(InputError):
    """An error in the problem at one index of a batch."""

    def __init__(self, index: int, error: InputError) -> None:
        super().__init__(str(error))
        self.index = index


class BatchOutput(NamedTuple):
    """One finished output of a batch."""

    # Which of the batch's problems it answers.
    problem_index: int
    text: str
    # Its share of the batch's time.
    seconds: float


class BatchGenerator(Generator[PartOptionsT]):
    """Writes many outputs together. Each must come out as it would alone."""

    @abstractmethod
    def decode_all(
        self, problems: Sequence[Problem], seeds: Sequence[int], on_step: Callable[[], None]
    ) -> Iterator[BatchOutput]:
        """Yield each output as it is finished, in any order. Call `on_step` often: a cancelled job stops there."""

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        """Write a batch of one."""
        _, text, _ = next(self.decode_all([problem], [seed], lambda: trace.step({})))
        return text
