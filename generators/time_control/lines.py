"""How documents become a decoder's tokens: a line for each sentence."""

from collections.abc import Collection, Iterator, Sequence

import torch
from torch import Tensor, nn

from generators.runtime.writer import Tokenization
from metrics.errors import InputError

# Without its line break.
Line = list[int]
PROJECTION_FILE = "projection.safetensors"
_HIDDEN = 128
# These set how fast the two maps learn. At ten times as much, the late one's noise outweighs what it tells.
_EARLY_GAIN, _LATE_GAIN = 6, 0.5
# About a hidden unit's mean. Without it, every step would move all sentences' states the same way.
_CENTRE = 0.4
# About that of a token's embedding.
_MARK_SIZE = 0.1


class Lines:
    def __init__(self, tokenization: Tokenization) -> None:
        self.of, self.start, self.end = tokenization.ids, tokenization.start, tokenization.end
        self.newline = self.of("a\n")[-1]
        if tokenization.is_encoder_decoder or "\n" not in tokenization.text([*self.of("a"), self.newline]):
            raise InputError("A decoder must be a causal model whose tokenizer keeps line breaks.")

    def inputs(self, lines: Sequence[Line], opening: bool) -> tuple[list[int], list[int]]:
        """The tokens, and each one's line. A line owns the break before it, so its latent guides its first word."""
        tokens = [token for line in lines for token in (self.newline, *line)]
        owners = [at for at, line in enumerate(lines) for _ in range(len(line) + 1)]
        return [self.start if opening else self.newline, *tokens[1:]], owners

    def blanked(self, lines: Sequence[Line], blanks: Collection[int]) -> list[Line]:
        """ILM's prompt (Donahue et al. 2020). Its marks start with the end token, which no user's text can give."""
        blank, separator = ([self.end, *self.of(mark)] for mark in "_=")
        return [*(blank if at in blanks else line for at, line in enumerate(lines)), separator]


def stretches(lines: Sequence[Line], room: int) -> Iterator[range]:
    """Consecutive lines, as many at a time as fit; at least one."""
    start, used = 0, 0
    for at, line in enumerate(lines):
        if used and used + len(line) + 1 > room:
            yield range(start, at)
            start, used = at, 0
        used += len(line) + 1
    yield range(start, len(lines))


class Projection(nn.Module):
    """From a sentence's plan to two vectors: one for its tokens' embeddings, and one for their last states.

    The paper has only the first.
    """

    def __init__(self, dimensions: int, headings: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(dimensions, _HIDDEN)
        self.early, self.late = nn.Linear(dimensions, width, bias=False), nn.Linear(_HIDDEN, width, bias=False)
        nn.init.normal_(self.hidden.weight, std=dimensions**-0.5)
        nn.init.zeros_(self.early.weight)
        nn.init.zeros_(self.late.weight)
        # From zero, a mark would take most of a short training to become visible.
        self.marks = nn.Parameter(_MARK_SIZE * torch.randn(headings, width))

    def forward(self, plan: Tensor, noise: float = 0) -> Tensor:
        latents, marks = plan.split([self.early.in_features, len(self.marks)], -1)
        if noise:
            latents = latents + noise * torch.randn(latents.shape).to(latents.device)
        early = self.early(latents) * _EARLY_GAIN * latents.shape[-1] ** -0.5 + marks @ self.marks
        return torch.cat([early, self.late(self.hidden(latents).relu() - _CENTRE) * _LATE_GAIN], -1)
