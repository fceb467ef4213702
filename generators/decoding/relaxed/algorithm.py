"""Decoding as continuous optimisation (Hoang, Haffari and Cohn 2017)."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from generators.base import SoftLoss, Trace
from generators.decoding.local import LocalGenerator
from generators.decoding.relaxed.options import Relaxation, RelaxedOptions
from generators.runtime.context import Context, Walk, likeliest
from generators.runtime.drafts import Draft, Noise, Support, framed, ids_tensor, one_hot
from generators.runtime.writer import reading
from generators.tasks import Problem
from metrics.neural.trained import training_of

_COOLING, _COLDEST = 0.05, 0.5


def relax(logs: Tensor, relaxation: Relaxation, temperature: float, noise: Noise) -> Tensor:
    """What the models read, from log-probabilities. Gumbel-softmax is from Jang, Gu and Poole (2017)."""
    soft = ((logs + noise.gumbel(*logs.shape)) / temperature).softmax(-1) if "gumbel" in relaxation else logs.exp()
    return one_hot(soft.argmax(-1), soft) + (soft - soft.detach()) if "straight-through" in relaxation else soft


def optimise(
    logs: Tensor, cost: SoftLoss, support: Support, options: RelaxedOptions, noise: Noise, trace: Trace
) -> list[tuple[int, ...]]:
    """Step [1, position, token] log-probabilities, and return the roundings that they pass through."""
    velocity, rounded = torch.zeros_like(logs), []
    for step in range(options.steps):
        rounded.append(tuple(logs[0].argmax(-1).tolist()))
        free = logs.detach().requires_grad_()
        temperature = max(min(_COLDEST, options.temperature), options.temperature * math.exp(-_COOLING * step))
        weights = relax(free.log_softmax(-1), options.relaxation, temperature, noise)
        total = cost(Draft(weights, support, [logs.shape[1]], noise))[0]
        # The exponentiated step takes the gradient for the probabilities, and the other that for the logits.
        (gradient,) = torch.autograd.grad(total, weights if options.optimiser == "exponentiated" else free)
        velocity = options.momentum * velocity + options.learning_rate / math.sqrt(step + 1) * gradient
        logs = (logs - velocity).log_softmax(-1)
        trace.step({"energy": total.item()})
    return [*rounded, tuple(logs[0].argmax(-1).tolist())]


def partner_cost(relaxed: LocalGenerator[RelaxedOptions], problem: Problem, room: int) -> SoftLoss:
    options, checkpoint = relaxed.options, relaxed.checkpoints["partner_model"]
    partner, template = relaxed.writers["partner_model"], training_of(checkpoint).get("prompt", options.prompt)
    if options.partner_reads == "forward":
        context = Context(partner, partner.filled(template, **problem.parts), room)
        return lambda draft: context.soft_surprisal(draft, ends=relaxed.ends_by_itself)
    if options.partner_reads == "backward":
        context = Context(partner, [partner.start, *partner.continuation(problem.right)[::-1]], room)
        return lambda draft: context.soft_surprisal(replace(draft, weights=draft.weights.flip(1)), ends=False)
    # The output takes the source's place in the prompt.
    (opening, closing), (head, _, tail) = partner.frame, template.partition("{source}")
    before = opening + partner.spelled(head.rstrip(" "), **problem.parts)
    after, source = (
        partner.spelled(tail, **problem.parts) + closing,
        [*partner.continuation(problem.source), partner.end],
    )
    if not partner.encodes:
        context = Context(partner, before, room + len(after) + len(source))
        between = partner.inputs.rows[after]
        return lambda draft: context.surprisal_after(
            [torch.cat([row, between]) for row in draft.sequences(partner.inputs)], source
        )

    def channel(draft: Draft) -> Tensor:
        rows, encoder = partner.inputs.rows, partner.model.get_encoder()
        with reading(encoder, framed(rows[before], draft.sequences(partner.inputs), rows[after])[0]) as ids:
            encoded = encoder(ids)
        logits = partner.run(ids_tensor([partner.opening + source[:-1]]), encoder_outputs=encoded).logits
        return -logits[:, -len(source) :].float().log_softmax(-1)[:, range(len(source)), source].sum(1)  # type: ignore[no-any-return]

    return channel


def decode(relaxed: LocalGenerator[RelaxedOptions], problem: Problem, seed: int, trace: Trace) -> str:
    options, writer, context, noise = relaxed.options, relaxed.writer, relaxed.context(problem), Noise(seed)
    greedy = Walk(context, 1).finish(likeliest, options.max_tokens, options.stop)[0]
    if not greedy:
        return ""
    support, soft = Support(len(context.first)), relaxed.soft_losses(problem)
    share = options.partner_share if options.partner_model else 0
    terms: list[tuple[float, SoftLoss]] = [
        (1 - share, lambda draft: context.soft_surprisal(draft, ends=relaxed.ends_by_itself)),
        *([(share, partner_cost(relaxed, problem, len(greedy) + 1))] if share else []),
        *((each.options.weight * len(greedy), soft[each.name]) for each in relaxed.constraints),
    ]

    def cost(draft: Draft) -> Tensor:
        return torch.stack([weight * loss(draft) for weight, loss in terms]).sum(0) / len(greedy)

    @torch.no_grad()
    def real_cost(tokens: Sequence[int]) -> float:
        """A soft sequence can cost less than any real one, so roundings are scored anew."""
        weights = one_hot(ids_tensor([tokens]), logs[:, : len(tokens)])
        return float(cost(Draft(weights, support, [len(tokens)], Noise(seed))))

    with torch.no_grad():
        logs = (context.predictions(ids_tensor([greedy]))[:, :-1] * (options.start == "greedy")).log_softmax(-1)
    roundings = [writer.until_end(row) for row in optimise(logs, cost, support, options, noise, trace)]
    return relaxed.finished(min(dict.fromkeys(filter(None, roundings)), key=real_cost, default=()))
