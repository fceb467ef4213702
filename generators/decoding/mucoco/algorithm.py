"""MuCoCO (Kumar, Malmi, Severyn and Tsvetkov 2021)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from generators.base import Constraint, SoftLoss, Trace
from generators.decoding.local import LocalGenerator
from generators.decoding.mucoco.options import MucocoOptions
from generators.decoding.ranking import losses_of, sound, violations
from generators.runtime.context import Context, Walk, sampler
from generators.runtime.drafts import Draft, Noise, Support, ids_tensor, one_hot, padded
from generators.tasks import Problem
from generators.texts import is_degenerate
from metrics.arrays import Floats

Tokens = tuple[int, ...]
# For each sequence that was visited: the objective, then each constraint's loss.
Visited = dict[Tokens, Floats]
_REMEMBERED_BYTES = 500e6
_RECHECKED = 8
_START_TOP_K, _START_LEAD = 40, 1.0


class Terms:
    """The losses and their gradients. The models read hard tokens, so a sequence seen before costs nothing."""

    def __init__(self, losses: Sequence[SoftLoss], support: Support, noise: Noise) -> None:
        self._losses, self._support, self._noise = losses, support, noise
        self._gradients: dict[Tokens, Tensor] = {}
        self.visited: Visited = {}

    def __call__(self, logits: Tensor, lengths: Sequence[int]) -> tuple[Floats, list[Tensor]]:
        """[chain, term] losses at the likeliest tokens, and each chain's [term, position, column] gradients."""
        columns = logits.argmax(-1)
        keys = [tuple(row[:n]) for row, n in zip(self._support.ids[columns].tolist(), lengths, strict=True)]
        if new := list({key: chain for chain, key in enumerate(keys) if key not in self._gradients}.values()):
            sizes = [lengths[chain] for chain in new]
            columns, soft = columns[new, : max(sizes)], logits[new, : max(sizes)]
            weights = one_hot(columns, soft).requires_grad_()
            values, gradients = [], []
            for loss in self._losses:
                values.append(loss(Draft(weights, self._support, sizes, self._noise, columns)))
                gradients.append(torch.autograd.grad(values[-1].sum(), weights)[0])
            for chain, value, gradient in zip(new, torch.stack(values, 1), torch.stack(gradients, 1), strict=True):
                self.visited[keys[chain]] = value.detach().double().cpu().numpy()
                self._gradients[keys[chain]] = gradient[:, : lengths[chain]]
        found = [self._gradients[key] for key in keys]
        if len(self._gradients) * found[0].nbytes > _REMEMBERED_BYTES:
            self._gradients = dict(zip(keys, found, strict=True))
        return np.array([self.visited[key] for key in keys]), found


def tightness(options: MucocoOptions, step: int) -> float:
    """0 while the thresholds are loose, and 1 once they are final."""
    if options.schedule == "jump" or options.final_step <= options.warm_up:
        return float(step >= options.warm_up)
    done = min(max((step - options.warm_up) / (options.final_step - options.warm_up), 0), 1)
    if options.schedule == "exponential":
        return float((1 - 0.01**done) / 0.99)
    return float((1 - (1 + 99 * done) ** -0.5) / 0.9) if options.schedule == "root" else done


def optimise(
    logits: Tensor,
    lengths: Sequence[int],
    terms: Terms,
    constraints: Sequence[Constraint[Any]],
    options: MucocoOptions,
    trace: Trace,
) -> None:
    """Step [chain, position, column] log-probabilities. `terms` remembers the sequences that they pass through."""
    fixed = np.array([each.options.weight for each in constraints])
    limited = np.array([each.limit is not None and not options.fixed_weights for each in constraints], bool)
    final = np.array([each.limit or 0 for each in constraints])
    loose = np.array(
        [limit if c.options.loose is None else c.options.loose for c, limit in zip(constraints, final, strict=True)]
    )
    multipliers = np.zeros((len(lengths), len(constraints)))
    for step in range(options.steps):
        losses, gradients = terms(logits, lengths)
        thresholds = loose + (final - loose) * tightness(options, step)
        excess = (losses[:, 1:] - thresholds) * limited
        damped = np.where(limited, np.maximum(multipliers + options.damping * excess, 0), fixed)
        weights = np.c_[np.full(len(lengths), options.fluency if options.fixed_weights else 1), damped]
        for chain, length in enumerate(lengths):
            gradient = torch.tensordot(logits.new_tensor(weights[chain]), gradients[chain], 1)
            scale = min(options.clip / max(float(gradient.norm()), 1e-12), 1) if options.clip else 1
            # The exponentiated gradient step, in logarithms. Only differences within a row matter.
            logits[chain, :length].sub_(gradient, alpha=options.learning_rate * scale)
        multipliers = np.maximum(multipliers + options.multiplier_rate * excess, 0)

        curves = {"energy": (losses[:, 0] + (multipliers * excess).sum(1)).mean(), "loss:fluency": losses[:, 0].mean()}
        for at, each in enumerate(constraints):
            curves[f"loss:{each.name}"] = losses[:, at + 1].mean()
            if limited[at]:
                curves |= {
                    f"threshold:{each.name}": thresholds[at],
                    f"multiplier:{each.name}": multipliers[:, at].mean(),
                }
        trace.step(curves)


def ranked(visited: dict[Any, Floats], constraints: Sequence[Constraint[Any]], options: MucocoOptions) -> list[Any]:
    """The feasible first, by their weighted losses; then the others, by how far they miss."""
    losses = np.array(list(visited.values()))
    totals = losses @ [options.fluency, *(each.options.weight for each in constraints)]
    missed = violations(constraints, losses[:, 1:]) * (not options.fixed_weights)
    return [key for *_, key in sorted(zip(missed, totals, visited, strict=True))]


@torch.no_grad()
def begin(
    mucoco: LocalGenerator[MucocoOptions], problem: Problem, context: Context, starts: list[list[int]]
) -> tuple[Tensor, list[int], Support]:
    """The first log-probabilities, each chain's length, and the tokens to search."""
    options, writer, tokens = mucoco.options, context.writer, padded(starts)
    lengths, barred = [len(row) for row in starts], writer.blank
    predicted = context.predictions(tokens)[:, :-1].log_softmax(-1)
    seen = torch.cat([row[:length] for row, length in zip(predicted, lengths, strict=True)])
    needed = [*mucoco.required_tokens(problem), *(token for row in starts for token in row)]
    support = Support.likeliest(seen, options.vocabulary, needed, barred)
    if options.start == "uniform":
        lengths = list(range(max(lengths[0] - options.length_spread, 1), lengths[0] + options.length_spread + 1))
        logits = predicted.new_zeros(len(lengths), lengths[-1], len(support.ids))
        return logits.masked_fill_(support.taken(barred), -torch.inf), lengths, support
    logits = support.taken(predicted).masked_fill(support.taken(barred), -torch.inf)
    lead = logits.amax(-1, keepdim=True) + _START_LEAD
    return logits.scatter_(-1, support.columns[tokens].clamp(min=0)[..., None], lead), lengths, support


def search(
    mucoco: LocalGenerator[MucocoOptions],
    problem: Problem,
    context: Context,
    starts: list[list[int]],
    noise: Noise,
    trace: Trace,
) -> Visited:
    def objective(draft: Draft) -> Tensor:
        ends = mucoco.ends_by_itself
        return context.soft_surprisal(draft, ends=ends) / (ids_tensor(draft.lengths) + ends)

    logits, lengths, support = begin(mucoco, problem, context, starts)
    terms = Terms([objective, *mucoco.soft_losses(problem).values()], support, noise)
    optimise(logits, lengths, terms, mucoco.constraints, mucoco.options, trace)
    return terms.visited


def decode(mucoco: LocalGenerator[MucocoOptions], problem: Problem, seed: int, trace: Trace) -> str:
    options, writer, constraints, noise = mucoco.options, mucoco.writer, mucoco.constraints, Noise(seed)
    context = mucoco.context(problem, options.max_tokens + options.length_spread)
    draw, samples = sampler(noise, options.temperature, _START_TOP_K), options.samples * (options.start == "decodes")
    rows = Walk(context, 1 + samples).finish(draw, options.max_tokens, options.stop, greedy_first=True)
    decodes = {text: writer.continuation(text) or [writer.end] for text in map(mucoco.finished, rows)}

    def scored(objectives: dict[str, float]) -> dict[str, Floats]:
        """With the losses of the texts themselves, which a guide that reads tokens only approximates."""
        texts = sound(list(objectives), problem)
        losses = losses_of(constraints, problem, texts)
        return {text: np.r_[objectives[text], own] for text, own in zip(texts, losses, strict=True)}

    surprisals = context.surprisals([row + [writer.end] * mucoco.ends_by_itself for row in decodes.values()])
    candidates = scored({text: float(own.mean()) for text, own in zip(decodes, surprisals, strict=True)})
    if options.steps:
        starts = ranked(candidates, constraints, options)[: options.chains]
        visited = search(mucoco, problem, context, [decodes[text] for text in starts], noise, trace)
        worst = np.inf if options.slack is None else max(candidates[text][0] for text in starts) + options.slack
        found = {mucoco.finished(row): visited[row][0] for row in ranked(visited, constraints, options)}
        new = [text for text in found if text not in candidates and found[text] <= worst and not is_degenerate(text)]
        candidates |= scored({text: found[text] for text in new[:_RECHECKED]}) if new else {}
    winner: str = ranked(candidates, constraints, options)[0]
    infeasible = violations(constraints, candidates[winner][1:]) > 0 and not options.fixed_weights
    return next(iter(decodes)) if infeasible and options.fallback == "greedy" else winner
