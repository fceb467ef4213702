"""Left-to-right decoding by transformers' own `generate`."""

from typing import Any, TypeVar

from pydantic import Field

from generators.base import Trace
from generators.decoding.local import LocalGenerator, LocalOptions
from generators.tasks import Problem
from generators.texts import end_of
from metrics.errors import InputError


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


class Ordinary(LocalGenerator[OptionsT]):
    guided = False

    def strategy(self) -> dict[str, Any]:
        return {}

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        import torch

        from generators.decoding.runtime.drafts import ids_tensor

        writer, prompt, options = self.writer, ids_tensor([self.prompt(problem)]), self.options
        writer.check_room(prompt.shape[1], options.max_tokens)
        start = 0 if writer.encodes else prompt.shape[1]

        def complete(rows: torch.Tensor, scores: Any, **others: Any) -> torch.Tensor:
            trace.step({})
            ends = [end_of(writer.text(row), options.stop) is not None for row in rows[:, start:].tolist()]
            return ids_tensor(ends).bool()

        with torch.random.fork_rng(devices=[prompt.device] if prompt.is_cuda else []):
            torch.manual_seed(seed)
            written = writer.model.generate(
                prompt,
                attention_mask=torch.ones_like(prompt),
                max_new_tokens=options.max_tokens,
                stopping_criteria=[complete],
                begin_suppress_tokens=None if options.stop == "end" else writer.blank.nonzero()[:, 0].tolist(),
                **self.strategy(),
            )
        return self.finished(written[0, start:].tolist())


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

    def strategy(self) -> dict[str, Any]:
        return {"num_beams": self.options.beams, "length_penalty": self.options.length_penalty}


class Temperature(Ordinary[SamplingOptions]):
    """Sampling from the whole distribution, sharpened or flattened."""

    title = "Temperature sampling"
    options_type = SamplingOptions
    presets = {"fast": {"": {"temperature": 0.7}}}

    def strategy(self) -> dict[str, Any]:
        return {"do_sample": True, **self.options.sampling}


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
