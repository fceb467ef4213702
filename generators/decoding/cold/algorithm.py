"""COLD decoding (Qin, Welleck, Khashabi and Choi 2022).

The variable is a soft sequence ỹ, which has a row of logits for each position.

1. Initialise ỹ from the language model's own predictions.
2. Langevin dynamics: repeat ỹ ← ỹ - η ∇E(ỹ) + ε, with Gaussian noise ε that shrinks over the steps. The energy E is
   a weighted sum of the fluency from left to right, the fluency from right to left, and the constraints' losses.
3. Discretise ỹ by top-k filtering.
4. Let the model complete each sentence, and select the best.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from generators.base import SoftLoss, Trace
from generators.decoding.cold.options import ColdOptions
from generators.decoding.local import LocalGenerator
from generators.decoding.ranking import best_text
from generators.runtime.context import Context, Continuations, likeliest, sampler
from generators.runtime.drafts import Draft, Noise, Support, ids_tensor
from generators.runtime.prefix_cache import PrefixCache
from generators.tasks import Problem
from generators.texts import trimmed

Cold = LocalGenerator[ColdOptions]
# From [chain, position] tokens to a language model's [chain, position, column] logits.
Predictor = Callable[[Tensor], Tensor]
# The constraints read softmax(ỹ / temperature).
_TEMPERATURE = 0.3
_START_TOP_K = 10
_SENTENCE_ENDS = r"[.!?\n。！？\ufffd]"


def decode(cold: Cold, problem: Problem, seed: int, trace: Trace) -> str:
    """Draw candidates in each round, and select among them all."""
    context = cold.context(problem, room=cold.options.length)
    noise = Noise(seed)
    candidates = []
    for _ in range(cold.options.rounds):
        _, tokens = search(cold, problem, context, noise, trace)
        candidates += complete(tokens, context, cold.options)
    return best_text(candidates, problem, context, cold.constraints)


@dataclass
class Term:
    """A constraint's part in the energy."""

    weight: float
    loss: SoftLoss
    # Its gradient is computed every so many steps, and reused in between.
    period: int = 1


@dataclass
class TopKFilter:
    """Allows the language model's k likeliest tokens, and those that the constraints ask for."""

    k: int
    required_columns: Tensor

    def __call__(self, logits: Tensor) -> Tensor:
        if not 0 < self.k < logits.shape[-1]:
            return torch.ones_like(logits, dtype=torch.bool)
        allowed = torch.zeros_like(logits, dtype=torch.bool)
        allowed.scatter_(-1, logits.topk(self.k).indices, value=True)
        return allowed.index_fill_(-1, self.required_columns, value=True)


@dataclass
class Energy:
    """All that the energy of a soft sequence is made of."""

    support: Support
    left_to_right: Predictor
    right_to_left: Predictor | None
    top_k: TopKFilter
    terms: dict[str, Term]


def search(cold: Cold, problem: Problem, context: Context, noise: Noise, trace: Trace) -> tuple[Tensor, Tensor]:
    """Steps 1 to 3, for one round of chains. Returns their optimised logits, and their tokens."""
    options = cold.options
    source = cold.writer.continuation(problem.source) if cold.rewrites_source else []
    length = options.length
    if source and options.vocabulary:
        # The search cannot end a sentence, so it stops short of the source's full stop.
        length = min(length, max(len(source) - 1, 2))
    required = cold.required_tokens(problem)
    terms = _constraint_terms(cold, problem)

    logits = initial_logits(context, length, options, noise)
    sentence_ends = cold.writer.matching(_SENTENCE_ENDS)
    support = Support.likeliest(logits, options.vocabulary, required + source[:length], barred=sentence_ends)
    energy = Energy(
        support,
        left_to_right=PrefixCache(context, support),
        right_to_left=_reverse_predictor(cold, problem, support, length) if options.right_to_left else None,
        top_k=TopKFilter(options.top_k, support.columns[ids_tensor(required)]),
        terms=terms,
    )
    logits = langevin_dynamics(support.taken(logits), energy, options, noise, trace)
    return logits, discretise(logits, energy)


def _constraint_terms(cold: Cold, problem: Problem) -> dict[str, Term]:
    losses = cold.soft_losses(problem)
    terms = {}
    for constraint in cold.constraints:
        if constraint.options.weight:
            period = cold.options.refresh if constraint.costly else 1
            terms[constraint.name] = Term(constraint.options.weight, losses[constraint.name], period)
    return terms


def _reverse_predictor(cold: Cold, problem: Problem, support: Support, length: int) -> Predictor:
    """The right-to-left model's predictions, given in the order of the text."""
    writer = cold.writers["reverse_model"]
    predict_reversed = PrefixCache(Context(writer, writer.reversed_prompt(problem.right), length), support)

    def predict(tokens: Tensor) -> Tensor:
        logits = predict_reversed(tokens.flip(1))
        # What it predicted at one position is penalised at the next.
        logits[:, 1:] -= cold.options.reverse_penalty * logits[:, :-1].softmax(-1)
        return logits.flip(1)

    return predict


def initial_logits(context: Context, length: int, options: ColdOptions, noise: Noise) -> Tensor:
    """Step 1: [chain, position, token] logits."""
    if options.start == "samples":
        return _logits_of_samples(context, length, options.chains, noise)
    return _logits_of_soft_run(context, length).expand(options.chains, -1, -1)


def _logits_of_soft_run(context: Context, length: int) -> Tensor:
    """The model is fed its own distributions. All chains start from this one run, and only the noise parts them."""
    run = Continuations(context, rows=1)
    by_position = [run.logits]
    for _ in range(length - 1):
        run.feed_softly(run.logits.softmax(-1))
        by_position.append(run.logits)
    return torch.stack(by_position, dim=1)


def _logits_of_samples(context: Context, length: int, chains: int, noise: Noise) -> Tensor:
    """Each chain follows a sample of its own, in which no sentence ends."""
    samples = Continuations(context, chains)
    choose = sampler(noise, top_k=_START_TOP_K)
    sentence_ends = context.writer.matching(_SENTENCE_ENDS)
    by_position = []
    for position in range(length):
        logits = samples.logits
        tokens = choose(logits.masked_fill(sentence_ends, -torch.inf))[:, None]
        # The sampled token swaps logits with the likeliest, so that the argmax is the sample.
        top = logits.max(-1, keepdim=True)
        sampled_logits = logits.gather(-1, tokens)
        by_position.append(logits.scatter(-1, top.indices, sampled_logits).scatter(-1, tokens, top.values))
        if position < length - 1:
            samples.feed(tokens)
    return torch.stack(by_position, dim=1)


def langevin_dynamics(logits: Tensor, energy: Energy, options: ColdOptions, noise: Noise, trace: Trace) -> Tensor:
    """Step 2: from [chain, position, column] logits to ones of lower energy. Adam takes the gradient steps."""
    logits = logits.clone()
    chains, length, _ = logits.shape
    adam = torch.optim.Adam([logits], options.learning_rate, eps=options.epsilon, fused=True)
    periods = sorted({term.period for term in energy.terms.values()})
    # The latest gradient of the terms of each period, and the latest loss of each term.
    gradients: dict[int, Tensor] = {}
    losses: dict[str, float] = {}
    allowed = None

    for step in range(options.steps):
        # The language model reads the best tokens that the last step's filter allowed.
        predicted = energy.left_to_right(energy.support.ids[_among(allowed, logits).argmax(-1)])
        allowed = energy.top_k(predicted)
        fluency, gradient = _fluency(logits, _among(allowed, predicted), energy, options)

        for period in periods:
            if step % period == 0:
                variable = logits.detach().requires_grad_()
                # This is variable / temperature on the way forward, but the gradient passes as at temperature 1.
                sharpened = variable + (1 / _TEMPERATURE - 1) * logits
                lengths = [length] * chains
                draft = Draft(sharpened.softmax(-1), energy.support, lengths, noise, logits=variable, allowed=allowed)
                due = {name: term.loss(draft).mean() for name, term in energy.terms.items() if term.period == period}
                weighted = [energy.terms[name].weight * loss for name, loss in due.items()]
                (gradients[period],) = torch.autograd.grad(weighted, variable)
                losses |= {name: loss.item() for name, loss in due.items()}
            gradient += gradients[period]

        logits.grad = gradient
        adam.step()
        if step < options.steps - 1:
            logits.add_(noise.normal(*logits.shape), alpha=options.noise_at(step))

        total = fluency + sum(energy.terms[name].weight * loss for name, loss in losses.items())
        trace.step({"energy": total, "loss:fluency": fluency} | {f"loss:{name}": loss for name, loss in losses.items()})
    return logits.detach()


def _fluency(logits: Tensor, predicted: Tensor, energy: Energy, options: ColdOptions) -> tuple[Tensor, Tensor]:
    """The weighted sum of the two fluency terms, and its gradient. `predicted` are the filtered model's logits.

    Each term is the cross-entropy of softmax(ỹ) with a model's prediction, which counts as a fixed target.
    Its gradient is therefore the softmax less the target, and needs no backward pass.
    """
    chains, length, _ = logits.shape
    target = predicted.softmax(-1).mul_(options.left_to_right)
    if energy.right_to_left:
        predicted_from_right = energy.right_to_left(energy.support.ids[logits.argmax(-1)])
        target.add_(predicted_from_right.softmax(-1), alpha=options.right_to_left)
    log_probs = logits.log_softmax(-1)
    loss = -torch.dot(target.flatten(), log_probs.flatten()) / (chains * length)
    # In place, since these tensors can span the whole vocabulary.
    total_weight = options.left_to_right + options.right_to_left
    gradient = log_probs.exp_().mul_(total_weight).sub_(target).div_(chains * length)
    return loss, gradient


def _among(allowed: Tensor | None, logits: Tensor) -> Tensor:
    return logits if allowed is None else logits.where(allowed, -torch.inf)


def discretise(logits: Tensor, energy: Energy) -> Tensor:
    """Step 3: from left to right, the best token among those that the filter allows after the tokens already chosen.

    All positions are chosen at once, again and again. Each pass fixes at least one more position, and one that
    changes nothing has fixed all.
    """
    tokens = energy.support.ids[logits.argmax(-1)]
    for _ in range(logits.shape[1]):
        allowed = energy.top_k(energy.left_to_right(tokens))
        chosen = energy.support.ids[_among(allowed, logits).argmax(-1)]
        if chosen.equal(tokens):
            break
        tokens = chosen
    return tokens


def complete(tokens: Tensor, context: Context, options: ColdOptions) -> list[str]:
    """Step 4: the distinct chains' texts, each continued greedily to its end."""
    writer = context.writer
    tokens = tokens.unique(dim=0)
    if not options.complete_in_context:
        context = Context(writer, [writer.start], room=0)
    continuations = Continuations(context, len(tokens))
    continuations.feed(tokens)
    texts = []
    for sequence in continuations.finish(likeliest, options.max_tokens, options.stop, begun=tokens.tolist()):
        # No sentence ends within the optimised tokens.
        earliest_end = writer.last_character(sequence[: tokens.shape[1]])
        texts.append(trimmed(writer.text(writer.until_end(sequence)), options.stop, earliest_end))
    return texts
