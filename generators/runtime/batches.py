"""transformers' `generate` on several prompts, each of which comes out as it would alone."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from generators.runtime.context import LAST
from generators.runtime.drafts import ids_tensor, padded
from generators.runtime.picking import Sampling, pick
from generators.runtime.writer import Writer
from generators.texts import Stop, end_of
from metrics.errors import InputError


def takes_batches(writer: Writer) -> bool:
    """Lower precisions round too coarsely, and a model that takes no positions would count the padding."""
    placed = writer.encodes or "position_ids" in inspect.signature(writer.model.forward).parameters
    return placed and writer.model.dtype == torch.float32


@dataclass
class Batch:
    writer: Writer
    prompts: Sequence[Sequence[int]]
    max_tokens: int
    stop: Stop
    on_step: Callable[[], None]

    def __post_init__(self) -> None:
        self._start = 0 if self.writer.encodes else max(map(len, self.prompts))
        self._ended = [False] * len(self.prompts)

    def generate(self, **strategy: Any) -> list[list[int]]:
        writer, side = self.writer, "right" if self.writer.encodes else "left"
        written = writer.model.generate(
            padded(self.prompts, writer.end, side),
            attention_mask=padded([[1] * len(prompt) for prompt in self.prompts], 0, side),
            max_new_tokens=self.max_tokens,
            stopping_criteria=[self._complete],
            begin_suppress_tokens=None if self.stop == "end" else writer.blank.nonzero()[:, 0].tolist(),
            **strategy,
        )
        return list(written[:, self._start :].tolist())

    def _complete(self, rows: Tensor, scores: Any, **others: Any) -> Tensor:
        self.on_step()
        writer, written = self.writer, rows[:, self._start :].tolist()
        stopped = [self.stop != "end" and end_of(writer.text(row), self.stop) is not None for row in written]
        self._ended = [stops or row[-1] in writer.ends for stops, row in zip(stopped, written, strict=True)]
        return ids_tensor(stopped).bool()

    def draw(self, sampling: Sampling | None, seeds: Sequence[int]) -> list[list[int]]:
        """Greedily if there is no `sampling`."""
        streams, exact = [torch.Generator().manual_seed(seed) for seed in seeds], not takes_batches(self.writer)

        def choose(rows: Tensor, scores: Tensor) -> Tensor:
            if scores.isnan().any():
                raise InputError(f"The model {self.writer.checkpoint.name!r} overflows. Use a higher precision.")
            chosen = torch.full_like(scores, -torch.inf)
            for at, logits in enumerate(scores.cpu().numpy()):
                if not self._ended[at]:
                    # The random numbers of torch.multinomial.
                    noise = torch.empty(len(logits)).exponential_(generator=streams[at]) if sampling else None
                    gumbel = 0 if noise is None else -noise.log().numpy()
                    if (token := pick(logits, sampling, gumbel, exact=exact)) is None:
                        alone = self._alone(at, rows[at, self._start :]).masked_fill(scores[at].isneginf(), -torch.inf)
                        token = pick(alone.cpu().numpy(), sampling, gumbel, exact=True)
                    chosen[at, token] = 0
            return chosen

        return self.generate(logits_processor=[choose])

    def _alone(self, at: int, written: Tensor) -> Tensor:
        writer, prompt = self.writer, ids_tensor(self.prompts[at])
        if writer.encodes:
            return writer.run(written[None], LAST, input_ids=prompt[None]).logits[0, 0]  # type: ignore[no-any-return]
        return writer.run(torch.cat([prompt, written])[None], LAST).logits[0, 0]  # type: ignore[no-any-return]
