"""COLD (Qin, Welleck, Khashabi and Choi 2022)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from generators.base import SoftLoss, Trace
from generators.decoding.cold.options import ColdOptions
from generators.decoding.local import LocalGenerator
from generators.decoding.ranking import best
from generators.runtime.context import Context, Walk, likeliest, sampler
from generators.runtime.drafts import Draft, Noise, Support, ids_tensor
from generators.runtime.prefix_cache import PrefixCache
from generators.tasks import Problem
from generators.texts import trimmed

_SHARPNESS, _START_TOP_K = 1 / 0.3, 10
_SENTENCE_ENDS = r"[.!?\n。！？\ufffd]"


@dataclass
class Term:
    weight: float
    loss: SoftLoss
    # It is computed at every so many steps.
    every: int = 1


@dataclass
class Filter:
    """The model's top k, and the tokens that constraints ask for."""

    k: int
    required: Tensor

    def __call__(self, logits: Tensor) -> Tensor:
        if not 0 < self.k < logits.shape[-1]:
            return torch.ones_like(logits, dtype=torch.bool)
        allowed = torch.zeros_like(logits, dtype=torch.bool).scatter_(-1, logits.topk(self.k).indices, True)
        return allowed.index_fill_(-1, self.required, True)


def _among(allowed: Tensor | None, logits: Tensor) -> Tensor:
    return logits if allowed is None else logits.where(allowed, -torch.inf)


def optimise(
    logits: Tensor,
    support: Support,
    forward: Callable[[Tensor], Tensor],
    backward: Callable[[Tensor], Tensor] | None,
    top_k: Filter,
    terms: dict[str, Term],
    options: ColdOptions,
    noise: Noise,
    trace: Trace,
) -> Tensor:
    """From [chain, position, column] logits to better ones. `forward` and `backward` give the models' logits."""
    chains, length, _ = logits.shape
    logits = logits.clone()
    adam, allowed = torch.optim.Adam([logits], options.learning_rate, eps=options.epsilon, fused=True), None
    gradients: dict[int, Tensor] = {}
    losses: dict[str, float] = {}
    for step in range(options.steps):
        predicted = forward(support.ids[_among(allowed, logits).argmax(-1)])
        allowed = top_k(predicted)
        # The fluency terms are cross-entropies with fixed targets, whose gradient is softmax less target.
        target = _among(allowed, predicted).softmax(-1).mul_(options.left_to_right)
        if backward:
            target.add_(backward(support.ids[logits.argmax(-1)]).softmax(-1), alpha=options.right_to_left)
        logs = logits.log_softmax(-1)
        fluency = -torch.dot(target.flatten(), logs.flatten()) / (chains * length)
        gradient = logs.exp_().mul_(options.left_to_right + options.right_to_left).sub_(target).div_(chains * length)

        for every in sorted({term.every for term in terms.values()}):
            if step % every == 0:
                soft = logits.detach().requires_grad_()
                # Sharpened on the way forward only.
                weights = (soft + (_SHARPNESS - 1) * logits).softmax(-1)
                draft = Draft(weights, support, [length] * chains, noise, logits=soft, allowed=allowed)
                due = {name: term.loss(draft).mean() for name, term in terms.items() if term.every == every}
                (gradients[every],) = torch.autograd.grad([terms[name].weight * due[name] for name in due], soft)
                losses |= {name: loss.item() for name, loss in due.items()}
            gradient += gradients[every]

        logits.grad = gradient
        adam.step()
        if step < options.steps - 1:
            logits.add_(noise.normal(*logits.shape), alpha=options.noise_at(step))
        energy = fluency + sum(terms[name].weight * loss for name, loss in losses.items())
        trace.step({"energy": energy, "loss:fluency": fluency} | {f"loss:{name}": losses[name] for name in losses})
    return logits.detach()


def start(context: Context, length: int, options: ColdOptions, noise: Noise) -> Tensor:
    """[chain, position, token]"""
    walk, rows = Walk(context, options.chains if options.start == "samples" else 1), []
    choose, barred = sampler(noise, top_k=_START_TOP_K), context.writer.matching(_SENTENCE_ENDS)
    for position in range(length):
        logits = walk.logits
        if options.start == "samples":
            tokens = choose(logits.masked_fill(barred, -torch.inf))
            # The sampled token changes places with the likeliest.
            top, own = logits.max(-1, keepdim=True), logits.gather(-1, tokens[:, None])
            logits = logits.scatter(-1, top.indices, own).scatter(-1, tokens[:, None], top.values)
        rows.append(logits)
        if position < length - 1:
            walk.feed(tokens[:, None]) if options.start == "samples" else walk.feed_softly(logits.softmax(-1))
    return torch.stack(rows, 1).expand(options.chains, -1, -1)


def discretise(logits: Tensor, support: Support, forward: Callable[[Tensor], Tensor], top_k: Filter) -> Tensor:
    """From left to right, the best token among those that the filter allows after the tokens already chosen.

    Each pass settles at least one more position, and one that changes nothing has settled all.
    """
    tokens = support.ids[logits.argmax(-1)]
    for _ in range(logits.shape[1]):
        tokens, before = support.ids[_among(top_k(forward(tokens)), logits).argmax(-1)], tokens
        if tokens.equal(before):
            break
    return tokens


def reverse_reader(
    cold: LocalGenerator[ColdOptions], problem: Problem, support: Support, length: int
) -> Callable[[Tensor], Tensor]:
    writer = cold.writers["reverse_model"]
    read = PrefixCache(Context(writer, [writer.start, *writer.continuation(problem.right)[::-1]], length), support)

    def backward(tokens: Tensor) -> Tensor:
        logits = read(tokens.flip(1))
        logits[:, 1:] -= cold.options.reverse_penalty * logits[:, :-1].softmax(-1)
        return logits.flip(1)

    return backward


def complete(cold: LocalGenerator[ColdOptions], context: Context, tokens: Tensor) -> list[str]:
    options, writer, tokens = cold.options, context.writer, tokens.unique(dim=0)
    walk = Walk(context if options.complete_in_context else Context(writer, [writer.start], 0), len(tokens))
    walk.feed(tokens)
    rows, texts = walk.finish(likeliest, options.max_tokens, options.stop, tokens.tolist()), []
    for row in rows:
        earliest = max(len(writer.text(row[: tokens.shape[1]])) - 1, 0)
        texts.append(trimmed(writer.text(writer.until_end(row)), options.stop, earliest))
    return texts


def search(
    cold: LocalGenerator[ColdOptions], problem: Problem, context: Context, noise: Noise, trace: Trace
) -> tuple[Tensor, Tensor]:
    """One round's optimised logits, and their tokens."""
    options, writer, length = cold.options, cold.writer, cold.options.length
    source = writer.continuation(problem.source) if any(each.needs == "source" for each in cold.constraints) else []
    if source and options.vocabulary:
        # The search cannot end a sentence, so it stops short of the source's full stop.
        length = min(length, max(len(source) - 1, 2))
    required, soft = cold.required_tokens(problem), cold.soft_losses(problem)
    terms = {
        each.name: Term(each.options.weight, soft[each.name], options.refresh if each.costly else 1)
        for each in cold.constraints
        if each.options.weight
    }
    logits = start(context, length, options, noise)
    support = Support.likeliest(logits, options.vocabulary, required + source[:length], writer.matching(_SENTENCE_ENDS))
    forward, top_k = PrefixCache(context, support), Filter(options.top_k, support.columns[ids_tensor(required)])
    backward = reverse_reader(cold, problem, support, length) if options.right_to_left else None
    logits = optimise(support.taken(logits), support, forward, backward, top_k, terms, options, noise, trace)
    return logits, discretise(logits, support, forward, top_k)


def decode(cold: LocalGenerator[ColdOptions], problem: Problem, seed: int, trace: Trace) -> str:
    context, noise, texts = cold.context(problem, cold.options.length), Noise(seed), []
    for _ in range(cold.options.rounds):
        texts += complete(cold, context, search(cold, problem, context, noise, trace)[1])
    return best(texts, problem, context, cold.constraints)
