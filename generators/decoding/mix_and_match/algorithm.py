"""Mix and Match (Mireshghallah, Goyal and Berg-Kirkpatrick 2022).

It samples texts of one length from p(X) ∝ exp(-E(X)) by Metropolis-Hastings. The energy E is a weighted sum of a masked
language model's fluency, the Hamming distance from the source, and the constraints.

1. Start from the source, or from a row of masks.
2. Mask a position, and let the masked model propose a token for it. This turns X into X'.
3. Accept X' with the probability min(1, exp(E(X) - E(X')) · q(old token) / q(new token)), where q is the proposal.
4. Repeat 2 and 3 for every position in a random order, for several sweeps. Return the chain of lowest energy.
"""

from collections.abc import Callable, Sequence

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
from metrics.neural.runtime.loading import load_cached

Tokens = tuple[int, ...]
# From sequences to the energy of each.
Energy = Callable[[list[Tokens]], Sequence[float] | Floats]
_MOST_CACHED_STATES = 100_000
# The time grows with the cube of the length.
_LONGEST = 256


def decode(method: Generator[MixAndMatchOptions], problem: Problem, seed: int, trace: Trace) -> str:
    """Set up the start and the energy for this problem, and sample."""
    options = method.options
    model = load_cached(MaskedModel, method.checkpoints["model"])
    source: Tokens = ()
    if problem.source:
        source = tuple(model.ids(f" {problem.source}" if problem.left else problem.source))
    start = source or (model.mask,) * options.length
    before, after = _surrounding_tokens(model, problem)
    length = len(before) + len(start) + len(after)
    longest = min(model.longest, _LONGEST)
    if length > longest:
        raise InputError(f"The text has {length:,} tokens, and Mix and Match takes {longest} here.")

    def text_of(tokens: Tokens) -> str:
        return str(model.tokenizer.decode(tokens)).strip()

    def other_terms(sequences: list[Tokens]) -> Floats:
        texts = [text_of(tokens) for tokens in sequences]
        distances = np.array([_hamming_distance(tokens, source) for tokens in sequences], float)
        energies: Floats = options.hamming * distances
        for constraint in method.constraints:
            if constraint.options.weight:
                energies += constraint.options.weight * constraint.energies(problem, texts)
        return energies

    chains = sample(start, MaskedPredictions(model, before, after), other_terms, options, Noise(seed), trace)
    return text_of(chains[0])


def _surrounding_tokens(model: MaskedModel, problem: Problem) -> tuple[list[int], list[int]]:
    """What the model reads before and after the output."""
    opening, closing = model.frame
    # A list of keywords is no text to stand before.
    right = "" if problem.right == " ".join(problem.keywords) else f" {problem.right}".rstrip()
    return opening + model.ids(problem.left), model.ids(right) + closing


def _hamming_distance(tokens: Tokens, source: Tokens) -> int:
    """With no source, it is 0."""
    return sum(token != original for token, original in zip(tokens, source, strict=False))


def _replaced(tokens: Tokens, position: int, token: int) -> Tokens:
    return (*tokens[:position], token, *tokens[position + 1 :])


class MaskedPredictions:
    """The masked model's view of one position at a time. The proposal and the energy share many, so they are cached."""

    def __init__(self, model: MaskedModel, before: Sequence[int], after: Sequence[int]) -> None:
        self.model = model
        self._before = before
        self._after = after
        # By the masked sequence and the position.
        self._cache: dict[tuple[Tokens, int], Tensor] = {}

    def _states(self, queries: Sequence[tuple[Tokens, int]]) -> Tensor:
        """For each sequence and position, the model's state there when that position is masked."""
        if len(self._cache) > _MOST_CACHED_STATES:
            self._cache.clear()
        keys = [(_replaced(tokens, position, self.model.mask), position) for tokens, position in queries]
        new = [key for key in dict.fromkeys(keys) if key not in self._cache]
        if new:
            sequences = [(*self._before, *tokens, *self._after) for tokens, _ in new]
            positions = [len(self._before) + position for _, position in new]
            self._cache.update(zip(new, self.model.states(sequences, positions), strict=True))
        return torch.stack([self._cache[key] for key in keys])

    def proposal(self, chains: Sequence[Tokens], position: int) -> Tensor:
        """[chain, token]: log q, the distribution from which a position's new token is drawn."""
        states = self._states([(tokens, position) for tokens in chains])
        logits: Tensor = self.model.outputs.scores(states).float()
        return logits.masked_fill(self.model.barred, -torch.inf).log_softmax(-1)

    def energies(self, sequences: list[Tokens]) -> Floats:
        """For each sequence, minus the sum of each token's raw logit when that token is masked."""
        states = self._states([(tokens, position) for tokens in sequences for position in range(len(tokens))])
        logits = self.model.logits_of(states, [token for tokens in sequences for token in tokens])
        return -logits.view(len(sequences), -1).double().sum(1).cpu().numpy()


class _CachedEnergy:
    """An energy that is computed once for each sequence."""

    def __init__(self, energy: Energy) -> None:
        self._energy = energy
        self._known: dict[Tokens, float] = {}

    def __call__(self, sequences: list[Tokens]) -> Floats:
        new = [tokens for tokens in dict.fromkeys(sequences) if tokens not in self._known]
        if new:
            self._known.update(zip(new, self._energy(new), strict=True))
        return np.array([self._known[tokens] for tokens in sequences])

    def decrease(self, current: list[Tokens], proposed: list[Tokens], chains: Ints) -> Floats:
        """E(X) - E(X') for some of the chains, from one call of the energy."""
        energies = self([current[chain] for chain in chains] + [proposed[chain] for chain in chains])
        return energies[: len(chains)] - energies[len(chains) :]


def sample(
    start: Tokens,
    predictions: MaskedPredictions,
    other_terms: Energy,
    options: MixAndMatchOptions,
    noise: Noise,
    trace: Trace,
) -> list[Tokens]:
    """The chains' last states, lowest energy first. They tend to exp(-fluency × the model's energy - other terms)."""

    def weighted_fluency(sequences: list[Tokens]) -> Floats:
        if not options.fluency:
            return np.zeros(len(sequences))
        return options.fluency * predictions.energies(sequences)

    fluency = _CachedEnergy(weighted_fluency)
    others = _CachedEnergy(other_terms)
    chains = [start] * options.chains
    for _ in range(options.sweeps):
        random_order = noise.uniform(len(start)).argsort().tolist()
        for position in random_order:
            chains = _step(chains, position, predictions, fluency, others, noise, delayed=options.delayed)
            # Until every mask is filled there is no text, and so no energy to plot.
            has_masks = predictions.model.mask in chains[0]
            trace.step({} if has_masks else _mean_energies(fluency(chains), others(chains)))
    ranking = np.argsort(fluency(chains) + others(chains), kind="stable")
    return [chains[chain] for chain in ranking]


def _step(
    chains: list[Tokens],
    position: int,
    predictions: MaskedPredictions,
    fluency: _CachedEnergy,
    others: _CachedEnergy,
    noise: Noise,
    *,
    delayed: bool,
) -> list[Tokens]:
    """Steps 2 and 3, at one position of every chain. A test passes where log u < the log of the acceptance ratio."""
    log_q = predictions.proposal(chains, position)
    old_tokens = [tokens[position] for tokens in chains]
    new_tokens = noise.choice(log_q).tolist()
    proposed = [_replaced(tokens, position, new) for tokens, new in zip(chains, new_tokens, strict=True)]
    first_log_u, second_log_u = noise.uniform(2, len(chains)).log().cpu().numpy()

    # Filling a mask is always accepted, and so is a proposal that changes nothing.
    accepted = np.array([old in (predictions.model.mask, new) for old, new in zip(old_tokens, new_tokens, strict=True)])
    tested = np.flatnonzero(~accepted)
    rows = range(len(chains))
    log_ratios = (log_q[rows, old_tokens] - log_q[rows, new_tokens]).cpu().numpy().astype(float)
    if delayed:
        # Delayed acceptance: two tests that are each reversible (Christen and Fox 2005).
        tested = tested[first_log_u[tested] < others.decrease(chains, proposed, tested)]
    else:
        log_ratios[tested] += others.decrease(chains, proposed, tested)
    accepted[tested] = second_log_u[tested] < log_ratios[tested] + fluency.decrease(chains, proposed, tested)
    return [proposed[row] if accepted[row] else chains[row] for row in rows]


def _mean_energies(fluency: Floats, others: Floats) -> dict[str, float]:
    return {"energy": (fluency + others).mean(), "loss:fluency": fluency.mean(), "loss:others": others.mean()}
