"""Mix and Match (Mireshghallah, Goyal and Berg-Kirkpatrick 2022)."""

from collections.abc import Callable, Sequence
from operator import ne

import numpy as np
import torch
from torch import Tensor

from generators.base import Generator, Trace
from generators.decoding.mix_and_match.options import MixAndMatchOptions
from generators.runtime.drafts import Noise
from generators.runtime.masked import MaskedModel
from generators.tasks import Problem
from metrics.arrays import Floats, Ints
from metrics.errors import InputError
from metrics.neural.runtime.loading import warm

Tokens = tuple[int, ...]
Energy = Callable[[list[Tokens]], Sequence[float] | Floats]
_REMEMBERED_STATES = 100_000
# The time grows with the cube of the length.
_LONGEST = 256


def remembered(energy: Energy) -> Callable[[list[Tokens]], Floats]:
    known: dict[Tokens, float] = {}

    def look_up(sequences: list[Tokens]) -> Floats:
        if new := [tokens for tokens in dict.fromkeys(sequences) if tokens not in known]:
            known.update(zip(new, energy(new), strict=True))
        return np.array([known[tokens] for tokens in sequences])

    return look_up


class Blanks:
    """The model's view of one masked position. The proposal and the energy ask for many of the same."""

    def __init__(self, model: MaskedModel, before: Sequence[int], after: Sequence[int]) -> None:
        self.model, self._before, self._after = model, before, after
        self._states: dict[tuple[Tokens, int], Tensor] = {}

    def _read(self, places: Sequence[tuple[Tokens, int]]) -> Tensor:
        if len(self._states) > _REMEMBERED_STATES:
            self._states.clear()
        keys = [(replaced(tokens, at, self.model.mask), at) for tokens, at in places]
        if new := [key for key in dict.fromkeys(keys) if key not in self._states]:
            sequences = [(*self._before, *tokens, *self._after) for tokens, _ in new]
            states = self.model.states(sequences, [len(self._before) + at for _, at in new])
            self._states.update(zip(new, states, strict=True))
        return torch.stack([self._states[key] for key in keys])

    def proposals(self, chains: Sequence[Tokens], at: int) -> Tensor:
        logits: Tensor = self.model.outputs.scores(self._read([(tokens, at) for tokens in chains])).float()
        return logits.masked_fill(self.model.barred, -torch.inf).log_softmax(-1)

    def energies(self, sequences: list[Tokens]) -> list[float]:
        """Less the sum of each token's raw logit when it is masked."""
        states = self._read([(tokens, at) for tokens in sequences for at in range(len(tokens))])
        logits = self.model.logits_of(states, [token for tokens in sequences for token in tokens])
        return (-logits.view(len(sequences), -1).double().sum(1)).tolist()


def replaced(tokens: Tokens, at: int, token: int) -> Tokens:
    return (*tokens[:at], token, *tokens[at + 1 :])


def sample(
    start: Tokens, blanks: Blanks, others: Energy, options: MixAndMatchOptions, noise: Noise, trace: Trace
) -> list[Tokens]:
    """The chains' last states, lowest energy first. They tend to exp(-fluency × the model's energy - others)."""
    other = remembered(others)
    fluency = remembered(
        lambda new: options.fluency * np.array(blanks.energies(new) if options.fluency else [0] * len(new))
    )
    chains = [start] * options.chains
    for _ in range(options.sweeps):
        for at in noise.uniform(len(start)).argsort().tolist():
            logs = blanks.proposals(chains, at)
            tokens = noise.choice(logs)
            proposed = [replaced(old, at, token) for old, token in zip(chains, tokens.tolist(), strict=True)]
            first_bar, second_bar = noise.uniform(2, len(chains)).log().cpu().numpy()
            # Filling a mask is always accepted, and so is a proposal that changes nothing.
            accepted = np.array(
                [old[at] in (blanks.model.mask, new[at]) for old, new in zip(chains, proposed, strict=True)]
            )
            tested = np.flatnonzero(~accepted)

            def gain(energy: Callable[[list[Tokens]], Floats], rows: Ints, proposed: list[Tokens] = proposed) -> Floats:
                both = energy([chains[row] for row in rows] + [proposed[row] for row in rows])
                return both[: len(rows)] - both[len(rows) :]

            odds = (
                (logs[range(len(chains)), [old[at] for old in chains]] - logs[range(len(chains)), tokens]).cpu().numpy()
            )
            odds = odds.astype(float)
            if options.delayed:
                # Two tests that are each reversible (Christen and Fox 2005).
                tested = tested[first_bar[tested] < gain(other, tested)]
            else:
                odds[tested] += gain(other, tested)
            accepted[tested] = second_bar[tested] < odds[tested] + gain(fluency, tested)
            chains[:] = [new if taken else old for old, new, taken in zip(chains, proposed, accepted, strict=True)]
            filled = blanks.model.mask not in chains[0]
            trace.step(
                {
                    "energy": (fluency(chains) + other(chains)).mean(),
                    "loss:fluency": fluency(chains).mean(),
                    "loss:others": other(chains).mean(),
                }
                if filled
                else {}
            )
    return [chains[row] for row in np.argsort(fluency(chains) + other(chains), kind="stable")]


def decode(method: Generator[MixAndMatchOptions], problem: Problem, seed: int, trace: Trace) -> str:
    options, model = method.options, warm(MaskedModel, method.checkpoints["model"])
    space = " " if problem.left else ""
    source = tuple(model.ids(space + problem.source)) if problem.source else ()
    # A list of keywords is no text to stand before.
    right = "" if problem.right == " ".join(problem.keywords) else f" {problem.right}".rstrip()
    before, after = model.frame[0] + model.ids(problem.left), model.ids(right) + model.frame[1]
    start = source or (model.mask,) * options.length
    if (length := len(before) + len(start) + len(after)) > min(model.longest, _LONGEST):
        raise InputError(
            f"The text has {length:,} tokens, and Mix and Match takes {min(model.longest, _LONGEST)} here."
        )

    def text(tokens: Tokens) -> str:
        return str(model.tokenizer.decode(tokens)).strip()

    def others(sequences: list[Tokens]) -> Floats:
        texts = [text(tokens) for tokens in sequences]
        total: Floats = options.hamming * np.array([sum(map(ne, tokens, source)) for tokens in sequences], float)
        for constraint in method.constraints:
            total += constraint.options.weight * constraint.energies(problem, texts) if constraint.options.weight else 0
        return total

    return text(sample(start, Blanks(model, before, after), others, options, Noise(seed), trace)[0])
