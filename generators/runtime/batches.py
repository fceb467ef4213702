"""transformers' `generate` on several prompts, each of which comes out as it would alone."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from generators.runtime.context import LAST
from generators.runtime.drafts import attention_mask, ids_tensor, padded
from generators.runtime.picking import Sampling, pick
from generators.runtime.writer import Writer
from generators.texts import Stop, end_of
from metrics.arrays import Floats
from metrics.errors import InputError


def takes_batches(writer: Writer) -> bool:
    """Lower precisions round too coarsely, and a model that takes no positions would count the padding."""
    takes_positions = "position_ids" in inspect.signature(writer.model.forward).parameters
    return (writer.is_encoder_decoder or takes_positions) and writer.model.dtype == torch.float32


@dataclass
class Batch:
    """Prompts that are decoded together."""

    writer: Writer
    prompts: Sequence[Sequence[int]]
    max_tokens: int
    stop: Stop
    on_step: Callable[[], None]

    def __post_init__(self) -> None:
        # A causal model's rows begin with the padded prompts.
        self._output_start = 0 if self.writer.is_encoder_decoder else max(len(prompt) for prompt in self.prompts)
        self._ended = [False] * len(self.prompts)

    def generate(self, **strategy: Any) -> list[list[int]]:
        """Each prompt's new tokens. `strategy` goes to transformers' `generate`."""
        writer = self.writer
        side = writer.padding_side
        barred_at_start = None if self.stop == "end" else writer.blank.nonzero()[:, 0].tolist()
        sequences = writer.model.generate(
            padded(self.prompts, writer.end, side),
            attention_mask=attention_mask(self.prompts, side),
            max_new_tokens=self.max_tokens,
            stopping_criteria=[self._reached_stop],
            begin_suppress_tokens=barred_at_start,
            **strategy,
        )
        return list(sequences[:, self._output_start :].tolist())

    def _reached_stop(self, sequences: Tensor, scores: Tensor, **others: object) -> Tensor:
        """For each row, whether its line or sentence is complete. transformers itself stops at the end token."""
        self.on_step()
        writer = self.writer
        outputs = sequences[:, self._output_start :].tolist()
        stopped = [self.stop != "end" and end_of(writer.text(output), self.stop) is not None for output in outputs]
        self._ended = [stops or output[-1] in writer.ends for stops, output in zip(stopped, outputs, strict=True)]
        return ids_tensor(stopped).bool()

    def draw(self, sampling: Sampling | None, seeds: Sequence[int]) -> list[list[int]]:
        """Sample each prompt's tokens from its own seed, or take the likeliest if there is no `sampling`."""
        streams = [torch.Generator().manual_seed(seed) for seed in seeds]
        # A model that takes no batches gets one prompt at a time, so its logits are already those of that text alone.
        exact = not takes_batches(self.writer)

        def force_our_picks(sequences: Tensor, scores: Tensor) -> Tensor:
            """transformers takes each row's highest score, so all but the token that we pick are ruled out."""
            if scores.isnan().any():
                raise InputError(f"The model {self.writer.checkpoint.name!r} overflows. Use a higher precision.")
            forced = torch.full_like(scores, -torch.inf)
            for row, logits in enumerate(scores.cpu().numpy()):
                if self._ended[row]:
                    continue
                gumbel = _gumbel_noise(len(logits), streams[row]) if sampling else 0
                token = pick(logits, sampling, gumbel, exact=exact)
                if token is None:
                    alone = self._logits_alone(row, sequences[row, self._output_start :])
                    alone = alone.masked_fill(scores[row].isneginf(), -torch.inf)
                    token = pick(alone.cpu().numpy(), sampling, gumbel, exact=True)
                forced[row, token] = 0
            return forced

        return self.generate(logits_processor=[force_our_picks])

    def _logits_alone(self, row: int, output: Tensor) -> Tensor:
        """The logits of a row's next token, computed without the other rows."""
        prompt = ids_tensor(self.prompts[row])
        if self.writer.is_encoder_decoder:
            logits: Tensor = self.writer.run(output[None], LAST, input_ids=prompt[None]).logits
        else:
            logits = self.writer.run(torch.cat([prompt, output])[None], LAST).logits
        return logits[0, 0]


def _gumbel_noise(size: int, stream: torch.Generator) -> Floats:
    """From the random numbers that torch.multinomial would draw, so that a sample equals that of transformers."""
    return -torch.empty(size).exponential_(generator=stream).log().numpy()
