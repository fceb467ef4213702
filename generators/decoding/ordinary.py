"""Left-to-right decoding by transformers' own `generate`."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import Field

from generators.base import PIECE_BATCHES, BatchGenerator, ProblemError
from generators.decoding.local import LocalGenerator, LocalOptions
from generators.tasks import Problem
from metrics.errors import InputError

if TYPE_CHECKING:
    from generators.runtime.batches import Batch

# The tokens of a batch bound its memory.
_MOST_ROWS, _MOST_TOKENS = 32, 4096


class BeamOptions(LocalOptions):
    beams: int = Field(4, ge=2, le=256)
    length_penalty: float = 1
    """A text's log-probability is divided by its length to this power."""


class SamplingOptions(LocalOptions):
    temperature: float = Field(1, gt=0, le=100)
    top_k: int = Field(0, ge=0)
    """Sample among the k likeliest tokens. 0: among all."""
    top_p: float = Field(1, gt=0, le=1)
    """Sample among the likeliest tokens that have this much probability."""
    typical_p: float = Field(1, gt=0, le=1)
    """Sample among the most typical tokens that have this much probability."""

    @property
    def sampling(self) -> dict[str, Any]:
        return self.model_dump(include={"temperature", "top_k", "top_p", "typical_p"})


OptionsT = TypeVar("OptionsT", bound=LocalOptions)


class Ordinary(LocalGenerator[OptionsT], BatchGenerator[OptionsT]):
    guided = False

    @property
    def piece_size(self) -> int:
        return _MOST_ROWS

    def sampling(self) -> dict[str, Any] | None:
        return None

    def rows_for(self, prompt: int) -> int:
        """How many prompts of up to so many tokens are written together."""
        from generators.runtime.batches import takes_batches

        length = prompt + self.options.max_tokens
        if length > self.writer.steady_length or not takes_batches(self.writer):
            return 1
        return max(min(_MOST_TOKENS // length, _MOST_ROWS), 1)

    def write(self, batch: "Batch", seeds: Sequence[int]) -> list[list[int]]:
        from generators.runtime.picking import Sampling

        return batch.draw(None if (sampling := self.sampling()) is None else Sampling(**sampling), seeds)

    def decode_all(
        self, problems: Sequence[Problem], seeds: Sequence[int], on_step: Callable[[], None]
    ) -> Iterator[tuple[int, str, float]]:
        from generators.runtime.batches import Batch

        options, prompts, seconds = self.options, list[list[int]](), list[float]()
        for at, problem in enumerate(problems):
            on_step()
            started = time.perf_counter()
            try:
                prompts.append(self.prompt(problem))
                self.writer.check_room(len(prompts[at]), options.max_tokens)
            except InputError as error:
                raise ProblemError(at, error) from None
            seconds.append(time.perf_counter() - started)
        waiting = sorted(range(len(prompts)), key=lambda at: -len(prompts[at]))
        while waiting:
            count, started = self.rows_for(len(prompts[waiting[0]])), time.perf_counter()
            rows, waiting = waiting[:count], waiting[count:]
            batch = Batch(self.writer, [prompts[at] for at in rows], options.max_tokens, options.stop, on_step)
            written = self.write(batch, [seeds[at] for at in rows])
            share = (time.perf_counter() - started) / len(rows)
            yield from ((at, self.finished(ids), seconds[at] + share) for at, ids in zip(rows, written, strict=True))


class Greedy(Ordinary[LocalOptions]):
    """The likeliest token at each step."""

    title = "Greedy"
    options_type = LocalOptions


class LeftOnly(Greedy):
    """COLD's baseline: greedy decoding from the left context alone, to the end of a sentence."""

    title = "Left-only"
    presets = {"fast": {"": {"prompt": "{left}", "stop": "sentence"}}}

    def check(self) -> None:
        if "{right}" in self.options.prompt:
            raise InputError("left-only must not see the right context. Use greedy for that prompt.")
        super().check()


class Beam(Ordinary[BeamOptions]):
    """Beam search."""

    title = "Beam search"
    options_type = BeamOptions

    @property
    def piece_size(self) -> int:
        return PIECE_BATCHES

    def rows_for(self, prompt: int) -> int:
        """In a batch, rounding could reorder two beams unseen."""
        return 1

    def write(self, batch: "Batch", seeds: Sequence[int]) -> list[list[int]]:
        return batch.generate(num_beams=self.options.beams, length_penalty=self.options.length_penalty)


class Temperature(Ordinary[SamplingOptions]):
    """Sampling from the whole distribution, sharpened or flattened."""

    title = "Temperature sampling"
    options_type = SamplingOptions
    presets = {"fast": {"": {"temperature": 0.7}}}

    def sampling(self) -> dict[str, Any]:
        return self.options.sampling


class TopK(Temperature):
    """Sampling among the k likeliest tokens (Fan et al. 2018)."""

    title = "Top-k sampling"
    presets = {"fast": {"": {"top_k": 40}}}


class Nucleus(Temperature):
    """Sampling among the likeliest tokens that hold a share of the probability (Holtzman et al. 2020)."""

    title = "Nucleus sampling"
    presets = {"fast": {"": {"top_p": 0.9}}}


class Typical(Temperature):
    """Sampling among the tokens whose surprisal is closest to the entropy (Meister et al. 2023)."""

    title = "Typical sampling"
    presets = {"fast": {"": {"typical_p": 0.9}}}
