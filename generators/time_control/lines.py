"""How documents become a decoder's tokens: a line for each sentence."""

from collections.abc import Collection, Iterator, Sequence

import torch
from torch import Tensor, nn

from generators.runtime.writer import Tokenization
from metrics.errors import InputError

# A sentence's tokens, without its line break.
Line = list[int]
PROJECTION_FILE = "projection.safetensors"
_HIDDEN = 128
# These set how fast the two maps learn. At ten times as much, the late one's noise outweighs what it tells.
_EARLY_GAIN = 6
_LATE_GAIN = 0.5
# About a hidden unit's mean. Without it, every step would move all sentences' states the same way.
_CENTRE = 0.4
# About the size of a token's embedding.
_MARK_SIZE = 0.1


class Lines:
    """The layout of lines as tokens, which training and writing share."""

    def __init__(self, tokenization: Tokenization) -> None:
        self.tokenize = tokenization.ids
        self.start = tokenization.start
        self.end = tokenization.end
        self.newline = self.tokenize("a\n")[-1]
        keeps_line_breaks = "\n" in tokenization.text([*self.tokenize("a"), self.newline])
        if tokenization.is_encoder_decoder or not keeps_line_breaks:
            raise InputError("A decoder must be a causal model whose tokenizer keeps line breaks.")

    def inputs(self, lines: Sequence[Line], *, opening: bool) -> tuple[list[int], list[int]]:
        """The tokens, and each one's line. A line owns the break before it, so its latent guides its first word.

        Where the lines are a document's `opening`, the start token stands in place of the first break.
        """
        tokens = []
        line_numbers = []
        for number, line in enumerate(lines):
            tokens += [self.newline, *line]
            line_numbers += [number] * (1 + len(line))
        if opening:
            tokens[0] = self.start
        return tokens, line_numbers

    def with_blanks(self, lines: Sequence[Line], blanked: Collection[int]) -> list[Line]:
        """ILM's prompt (Donahue et al. 2020). Its marks start with the end token, which no user's text can give."""
        blank = [self.end, *self.tokenize("_")]
        separator = [self.end, *self.tokenize("=")]
        prompt = [blank if number in blanked else line for number, line in enumerate(lines)]
        return [*prompt, separator]


def fitting_ranges(lines: Sequence[Line], room: int) -> Iterator[range]:
    """Divide the lines into runs of as many as fit in so many tokens, with their breaks. A run has at least one."""
    start = 0
    used = 0
    for number, line in enumerate(lines):
        needed = len(line) + 1
        if used and used + needed > room:
            yield range(start, number)
            start = number
            used = 0
        used += needed
    yield range(start, len(lines))


def first_that_fit(lines: list[Line], room: int) -> list[Line]:
    """As many lines from the start as fit in so many tokens, and at least one."""
    first_run = next(fitting_ranges(lines, room))
    return lines[: len(first_run)]


def last_that_fit(lines: list[Line], room: int) -> list[Line]:
    """As many lines from the end as fit in so many tokens, and at least one."""
    return first_that_fit(lines[::-1], room)[::-1]


class Projection(nn.Module):
    """From a sentence's plan to two vectors: an early one for its tokens' embeddings, and a late one for their states.

    The paper has only the first. The layers' names are the keys of the weights in a trained model's folder.
    """

    def __init__(self, dimensions: int, headings: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(dimensions, _HIDDEN)
        self.early = nn.Linear(dimensions, width, bias=False)
        self.late = nn.Linear(_HIDDEN, width, bias=False)
        nn.init.normal_(self.hidden.weight, std=dimensions**-0.5)
        nn.init.zeros_(self.early.weight)
        nn.init.zeros_(self.late.weight)
        # A vector for each heading. From zero, it would take most of a short training to become visible.
        self.marks = nn.Parameter(_MARK_SIZE * torch.randn(headings, width))

    def forward(self, plan: Tensor, noise: float = 0) -> Tensor:
        """The two vectors side by side. `noise` is the deviation of what is added to the latents first."""
        dimensions = self.early.in_features
        latents, marks = plan.split([dimensions, len(self.marks)], dim=-1)
        if noise:
            latents = latents + noise * torch.randn(latents.shape).to(latents.device)
        early = self.early(latents) * _EARLY_GAIN * dimensions**-0.5 + marks @ self.marks
        late = self.late(self.hidden(latents).relu() - _CENTRE) * _LATE_GAIN
        return torch.cat([early, late], dim=-1)
