"""MuCoCO (Kumar, Malmi, Severyn and Tsvetkov 2021).

It minimises f(y), the negative log-likelihood per token, subject to c_i(y) ≤ ε_i for each constraint. The variable y
has a distribution over the tokens for each position. The method is the modified differential method of multipliers:

1. Decode in the ordinary way, for the lengths and the starts.
2. Compute f and each c_i at y's likeliest tokens, and pass their gradients straight through to y.
3. Take an exponentiated gradient step on f + Σ w_i c_i, where w_i = max(0, λ_i + damping · (c_i - ε_i)).
4. Take an ascent step on the multipliers, λ_i ← max(0, λ_i + rate · (c_i - ε_i)), and go back to 2.
5. Of all the sequences that were visited, return the best that meets the constraints.

An array of `losses` has f in its column 0, and then each c_i.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from generators.base import Constraint, SoftLoss, Trace
from generators.decoding.local import LocalGenerator
from generators.decoding.mucoco.options import MucocoOptions
from generators.decoding.ranking import losses_of, violations, without_degenerate
from generators.runtime.context import Context, Continuations, sampler
from generators.runtime.drafts import Draft, Noise, Support, ids_tensor, one_hot, padded
from generators.tasks import Problem
from generators.texts import is_degenerate
from metrics.arrays import Floats

Mucoco = LocalGenerator[MucocoOptions]
Tokens = tuple[int, ...]
CandidateT = TypeVar("CandidateT", str, Tokens)
_MOST_CACHED_BYTES = 500e6
# So many of the search's best texts are scored again as texts.
_RESCORED = 8
_START_TOP_K = 40
# A start's own token leads the others at its position by this many nats.
_START_LEAD = 1.0
# It keeps a gradient of 0 from being divided by 0.
_LEAST_NORM = 1e-12


def decode(mucoco: Mucoco, problem: Problem, seed: int, trace: Trace) -> str:
    """Search from the best ordinary decodes, and choose among those and what the search found."""
    options = mucoco.options
    noise = Noise(seed)
    context = mucoco.context(problem, room=options.max_tokens + options.length_spread)
    decodes = _ordinary_decodes(mucoco, context, noise)
    greedy_text = next(iter(decodes))
    candidates = _with_constraint_losses(mucoco, problem, _objectives(mucoco, context, decodes))

    if options.steps:
        starts = ranked(candidates, mucoco.constraints, options)[: options.chains]
        visited = search(mucoco, problem, context, [decodes[text] for text in starts], noise, trace)
        worst_objective = np.inf
        if options.slack is not None:
            worst_objective = max(candidates[text][0] for text in starts) + options.slack
        found = _best_new_texts(mucoco, visited, candidates, worst_objective)
        if found:
            candidates |= _with_constraint_losses(mucoco, problem, found)

    winner = ranked(candidates, mucoco.constraints, options)[0]
    is_infeasible = not options.fixed_weights and violations(mucoco.constraints, candidates[winner][1:]) > 0
    if is_infeasible and options.fallback == "greedy":
        return greedy_text
    return winner


def _ordinary_decodes(mucoco: Mucoco, context: Context, noise: Noise) -> dict[str, list[int]]:
    """Step 1: the greedy text and then any samples, each with its tokens."""
    options = mucoco.options
    samples = options.samples if options.start == "decodes" else 0
    choose = sampler(noise, options.temperature, _START_TOP_K)
    sequences = Continuations(context, 1 + samples).finish(choose, options.max_tokens, options.stop, greedy_first=True)
    texts = [mucoco.output_text(tokens) for tokens in sequences]
    return {text: mucoco.writer.continuation(text) or [mucoco.writer.end] for text in texts}


def _objectives(mucoco: Mucoco, context: Context, decodes: Mapping[str, list[int]]) -> dict[str, float]:
    ending = [mucoco.writer.end] if mucoco.ends_by_itself else []
    surprisals = context.surprisals([tokens + ending for tokens in decodes.values()])
    return {text: float(row.mean()) for text, row in zip(decodes, surprisals, strict=True)}


def _with_constraint_losses(mucoco: Mucoco, problem: Problem, objectives: Mapping[str, float]) -> dict[str, Floats]:
    """Add the losses of the texts themselves, which a guide that reads the generator's tokens only approximates."""
    texts = without_degenerate(list(objectives), problem)
    losses = losses_of(mucoco.constraints, problem, texts)
    return {text: np.append(objectives[text], row) for text, row in zip(texts, losses, strict=True)}


def _best_new_texts(
    mucoco: Mucoco, visited: Mapping[Tokens, Floats], known: Mapping[str, Floats], worst_objective: float
) -> dict[str, float]:
    """The best few texts that the search visited and that are fluent enough, with their objectives."""
    ranking = ranked(visited, mucoco.constraints, mucoco.options)
    objectives = {mucoco.output_text(tokens): visited[tokens][0] for tokens in ranking}
    fluent = [text for text, objective in objectives.items() if objective <= worst_objective]
    new = [text for text in fluent if text not in known and not is_degenerate(text)]
    return {text: objectives[text] for text in new[:_RESCORED]}


def search(
    mucoco: Mucoco, problem: Problem, context: Context, starts: list[list[int]], noise: Noise, trace: Trace
) -> dict[Tokens, Floats]:
    """Steps 2 to 4, from each start. Returns the losses of every sequence that was visited."""
    end_tokens = 1 if mucoco.ends_by_itself else 0

    def objective(draft: Draft) -> Tensor:
        return context.soft_surprisal(draft, ends=mucoco.ends_by_itself) / (ids_tensor(draft.lengths) + end_tokens)

    chains = _initial_chains(mucoco, problem, context, starts)
    terms = Terms([objective, *mucoco.soft_losses(problem).values()], chains.support, noise)
    optimise(chains.logits, chains.lengths, terms, mucoco.constraints, mucoco.options, trace)
    return terms.visited


class _Chains(NamedTuple):
    # [chain, position, column]: log y, up to a constant in each row.
    logits: Tensor
    lengths: list[int]
    support: Support


@torch.no_grad()
def _initial_chains(mucoco: Mucoco, problem: Problem, context: Context, starts: list[list[int]]) -> _Chains:
    options = mucoco.options
    tokens = padded(starts)
    lengths = [len(start) for start in starts]
    predicted = context.predictions(tokens)[:, :-1].log_softmax(-1)
    unpadded = torch.cat([rows[:length] for rows, length in zip(predicted, lengths, strict=True)])
    needed = mucoco.required_tokens(problem) + [token for start in starts for token in start]
    support = Support.likeliest(unpadded, options.vocabulary, needed, barred=context.writer.blank)
    barred_columns = support.taken(context.writer.blank)

    if options.start == "uniform":
        shortest = max(lengths[0] - options.length_spread, 1)
        longest = lengths[0] + options.length_spread
        lengths = list(range(shortest, longest + 1))
        logits = predicted.new_zeros(len(lengths), longest, len(support.ids))
        return _Chains(logits.masked_fill_(barred_columns, -torch.inf), lengths, support)

    logits = support.taken(predicted).masked_fill(barred_columns, -torch.inf)
    # The padding's token may have no column.
    start_columns = support.columns[tokens].clamp(min=0)
    logits.scatter_(-1, start_columns[..., None], logits.amax(-1, keepdim=True) + _START_LEAD)
    return _Chains(logits, lengths, support)


class Terms:
    """Step 2: the losses and their gradients. The models read hard tokens, so a sequence seen before costs nothing."""

    def __init__(self, losses: Sequence[SoftLoss], support: Support, noise: Noise) -> None:
        self._losses = losses
        self._support = support
        self._noise = noise
        self._gradients: dict[Tokens, Tensor] = {}
        self.visited: dict[Tokens, Floats] = {}

    def __call__(self, logits: Tensor, lengths: Sequence[int]) -> tuple[Floats, list[Tensor]]:
        """[chain, term] losses at the likeliest tokens, and each chain's [term, position, column] gradients."""
        columns = logits.argmax(-1)
        rows = self._support.ids[columns].tolist()
        sequences = [tuple(row[:length]) for row, length in zip(rows, lengths, strict=True)]
        # One chain for each sequence that is new.
        new = {tokens: chain for chain, tokens in enumerate(sequences) if tokens not in self._gradients}
        if new:
            chains = list(new.values())
            longest = max(lengths[chain] for chain in chains)
            self._evaluate(list(new), columns[chains, :longest], like=logits[chains, :longest])

        gradients = [self._gradients[tokens] for tokens in sequences]
        if len(self._gradients) * gradients[0].nbytes > _MOST_CACHED_BYTES:
            self._gradients = dict(zip(sequences, gradients, strict=True))
        return np.array([self.visited[tokens] for tokens in sequences]), gradients

    def _evaluate(self, sequences: list[Tokens], columns: Tensor, like: Tensor) -> None:
        lengths = [len(tokens) for tokens in sequences]
        weights = one_hot(columns, like).requires_grad_()
        values_by_term = []
        gradients_by_term = []
        for loss in self._losses:
            term_values = loss(Draft(weights, self._support, lengths, self._noise, columns))
            values_by_term.append(term_values)
            gradients_by_term.append(torch.autograd.grad(term_values.sum(), weights)[0])
        values = torch.stack(values_by_term, dim=1)
        gradients = torch.stack(gradients_by_term, dim=1)
        for row, tokens in enumerate(sequences):
            self.visited[tokens] = values[row].detach().double().cpu().numpy()
            self._gradients[tokens] = gradients[row, :, : len(tokens)]


def optimise(
    logits: Tensor,
    lengths: Sequence[int],
    terms: Terms,
    constraints: Sequence[Constraint[Any]],
    options: MucocoOptions,
    trace: Trace,
) -> None:
    """Steps 3 and 4, on [chain, position, column] logits in place. `terms` remembers the sequences that they visit."""
    # A constraint with no multiplier keeps its fixed weight.
    has_multiplier = np.array([each.limit is not None and not options.fixed_weights for each in constraints], bool)
    fixed_weights = np.array([each.options.weight for each in constraints])
    objective_weights = np.full(len(lengths), options.fluency if options.fixed_weights else 1)
    final = np.array([each.limit or 0 for each in constraints])
    loose = np.array([_loose_threshold(each) for each in constraints])
    multipliers = np.zeros((len(lengths), len(constraints)))

    for step in range(options.steps):
        losses, gradients = terms(logits, lengths)
        thresholds = loose + (final - loose) * tightness(options, step)
        excess = np.where(has_multiplier, losses[:, 1:] - thresholds, 0)
        damped = np.maximum(multipliers + options.damping * excess, 0)
        weights = np.column_stack([objective_weights, np.where(has_multiplier, damped, fixed_weights)])
        for chain, length in enumerate(lengths):
            gradient = torch.tensordot(logits.new_tensor(weights[chain]), gradients[chain], dims=1)
            # y ← y · exp(-η · gradient), in logarithms. Only differences within a row matter.
            logits[chain, :length].sub_(gradient, alpha=options.learning_rate * _clipping(gradient, options.clip))
        multipliers = np.maximum(multipliers + options.multiplier_rate * excess, 0)

        lagrangian = losses[:, 0] + (multipliers * excess).sum(1)
        curves = {"energy": lagrangian.mean(), "loss:fluency": losses[:, 0].mean()}
        for index, constraint in enumerate(constraints):
            curves[f"loss:{constraint.name}"] = losses[:, 1 + index].mean()
            if has_multiplier[index]:
                curves[f"threshold:{constraint.name}"] = thresholds[index]
                curves[f"multiplier:{constraint.name}"] = multipliers[:, index].mean()
        trace.step(curves)


def _loose_threshold(constraint: Constraint[Any]) -> float:
    loose: float | None = constraint.options.loose
    if loose is None:
        return constraint.limit or 0
    return loose


def _clipping(gradient: Tensor, largest_norm: float) -> float:
    """The factor that brings the gradient within the largest norm. A norm of 0 sets no limit."""
    if not largest_norm:
        return 1
    return min(largest_norm / max(float(gradient.norm()), _LEAST_NORM), 1)


def tightness(options: MucocoOptions, step: int) -> float:
    """0 while the thresholds are loose, and 1 once they are final."""
    if options.schedule == "jump" or options.final_step <= options.warm_up:
        return float(step >= options.warm_up)
    elapsed = (step - options.warm_up) / (options.final_step - options.warm_up)
    elapsed = min(max(elapsed, 0), 1)
    # Each decay is rescaled, so that it ends at the final threshold.
    if options.schedule == "exponential":
        decay = 0.01**elapsed  # From 1 to 0.01.
        return float((1 - decay) / 0.99)
    if options.schedule == "root":
        decay = (1 + 99 * elapsed) ** -0.5  # From 1 to 0.1.
        return float((1 - decay) / 0.9)
    return elapsed


def ranked(
    candidates: Mapping[CandidateT, Floats], constraints: Sequence[Constraint[Any]], options: MucocoOptions
) -> list[CandidateT]:
    """Step 5: the feasible candidates first, by their weighted losses; then the others, by how far they miss."""
    losses = np.array(list(candidates.values()))
    totals = losses @ [options.fluency, *(constraint.options.weight for constraint in constraints)]
    violation = np.zeros(len(losses)) if options.fixed_weights else violations(constraints, losses[:, 1:])
    return [candidate for _, _, candidate in sorted(zip(violation, totals, candidates, strict=True))]
