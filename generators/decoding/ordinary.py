"""Left-to-right decoding by transformers' own `generate`."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from pydantic import Field

from generators.base import PIECE_BATCHES, BatchGenerator, BatchOutput, ProblemError
from generators.decoding.local import LocalGenerator, LocalOptions
from generators.tasks import Problem
from metrics.errors import InputError

if TYPE_CHECKING:
    from generators.runtime.batches import Batch
    from generators.runtime.picking import Sampling

_MOST_ROWS = 32
# The tokens of a batch bound its memory.
_MOST_TOKENS = 4096


class BeamOptions(LocalOptions):
    """The options of beam search."""

    beams: int = Field(4, ge=2, le=256)
    """How many hypotheses the search keeps at each step."""
    length_penalty: float = 1
    """A text's log-probability is divided by its length to this power."""


class SamplingOptions(LocalOptions):
    """The options of sampling. The filters apply in this order."""

    temperature: float = Field(1, gt=0, le=100)
    """The logits are divided by this, so a value below 1 favours the likely tokens."""
    top_k: int = Field(0, ge=0)
    """Sample among the k likeliest tokens. With 0, sample among all."""
    top_p: float = Field(1, gt=0, le=1)
    """Sample among the likeliest tokens that have this much probability."""
    typical_p: float = Field(1, gt=0, le=1)
    """Sample among the most typical tokens that have this much probability."""


OptionsT = TypeVar("OptionsT", bound=LocalOptions)


class Ordinary(LocalGenerator[OptionsT], BatchGenerator[OptionsT]):
    """Decodes prompts of similar length together, a token at a time."""

    guided = False

    @property
    def piece_size(self) -> int:
        return _MOST_ROWS

    def sampling(self) -> "Sampling | None":
        """How tokens are drawn. None takes the likeliest."""
        return None

    def rows_for(self, prompt_length: int) -> int:
        """How many prompts of up to so many tokens are written together."""
        from generators.runtime.batches import takes_batches

        length = prompt_length + self.options.max_tokens
        if length > self.writer.steady_length or not takes_batches(self.writer):
            return 1
        return max(min(_MOST_TOKENS // length, _MOST_ROWS), 1)

    def write(self, batch: "Batch", seeds: Sequence[int]) -> list[list[int]]:
        """The new tokens for each of the batch's prompts."""
        return batch.draw(self.sampling(), seeds)

    def decode_all(
        self, problems: Sequence[Problem], seeds: Sequence[int], on_step: Callable[[], None]
    ) -> Iterator[BatchOutput]:
        from generators.runtime.batches import Batch

        prompts, prompt_seconds = self._timed_prompts(problems, on_step)
        # Longest first, so that a batch has little padding, and its first prompt decides its size.
        waiting = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
        while waiting:
            size = self.rows_for(len(prompts[waiting[0]]))
            indices, waiting = waiting[:size], waiting[size:]
            started = time.perf_counter()
            batch_prompts = [prompts[index] for index in indices]
            batch = Batch(self.writer, batch_prompts, self.options.max_tokens, self.options.stop, on_step)
            outputs = self.write(batch, [seeds[index] for index in indices])
            seconds_each = (time.perf_counter() - started) / len(indices)
            for index, tokens in zip(indices, outputs, strict=True):
                yield BatchOutput(index, self.output_text(tokens), prompt_seconds[index] + seconds_each)

    def _timed_prompts(
        self, problems: Sequence[Problem], on_step: Callable[[], None]
    ) -> tuple[list[list[int]], list[float]]:
        """Each problem's prompt, and the seconds that it took, which are many where the source is paraphrased."""
        prompts = []
        seconds = []
        for index, problem in enumerate(problems):
            on_step()
            started = time.perf_counter()
            try:
                prompt = self.prompt(problem)
                self.writer.check_room(len(prompt), self.options.max_tokens)
            except InputError as error:
                raise ProblemError(index, error) from None
            prompts.append(prompt)
            seconds.append(time.perf_counter() - started)
        return prompts, seconds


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

    def rows_for(self, prompt_length: int) -> int:
        """In a batch, rounding could reorder two beams unseen."""
        return 1

    def write(self, batch: "Batch", seeds: Sequence[int]) -> list[list[int]]:
        return batch.generate(num_beams=self.options.beams, length_penalty=self.options.length_penalty)


class Temperature(Ordinary[SamplingOptions]):
    """Sampling from the whole distribution, sharpened or flattened."""

    title = "Temperature sampling"
    options_type = SamplingOptions
    presets = {"fast": {"": {"temperature": 0.7}}}

    def sampling(self) -> "Sampling":
        from generators.runtime.picking import Sampling

        options = self.options
        return Sampling(options.temperature, options.top_k, options.top_p, options.typical_p)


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
