"""Decoding as continuous optimisation (Hoang, Haffari and Cohn 2017).

Each output token is relaxed to a distribution y_t, and the model reads that distribution's mean embedding. The cost is
Q(y) = -Σ_t y_t · log p(· | y_<t), or a mixture of two models' costs.

1. Decode greedily, for the length and the first distributions.
2. Take exponentiated gradient steps on y, or gradient steps on its logits, with momentum.
3. Round y to its likeliest tokens after each step, and return the rounding of lowest cost.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from generators.base import SoftLoss, Trace
from generators.decoding.local import LocalGenerator
from generators.decoding.relaxed.options import Relaxation, RelaxedOptions
from generators.runtime.context import Context, greedy_tokens
from generators.runtime.drafts import Draft, Noise, Support, framed, ids_tensor, one_hot
from generators.runtime.writer import Writer, stand_in_tokens
from generators.tasks import Problem
from metrics.neural.trained import training_of

Relaxed = LocalGenerator[RelaxedOptions]
# The Gumbel-softmax's temperature falls as exp(-rate · step), but no lower than the floor.
_ANNEALING_RATE = 0.05
_TEMPERATURE_FLOOR = 0.5


def decode(relaxed: Relaxed, problem: Problem, seed: int, trace: Trace) -> str:
    """Optimise from the greedy text, and return the cheapest rounding."""
    options = relaxed.options
    context = relaxed.context(problem)
    greedy = greedy_tokens(context, options.max_tokens, options.stop)
    if not greedy:
        return ""
    support = Support(len(context.first_logits))
    cost = _cost_per_token(relaxed, problem, context, len(greedy))
    with torch.no_grad():
        logits = context.predictions(ids_tensor([greedy]))[:, :-1]
        if options.start == "uniform":
            logits = torch.zeros_like(logits)
        log_probs = logits.log_softmax(-1)

    @torch.no_grad()
    def discrete_cost(tokens: Sequence[int]) -> float:
        """A soft sequence can cost less than any real one, so roundings are scored anew."""
        weights = one_hot(ids_tensor([tokens]), like=log_probs[:, : len(tokens)])
        return float(cost(Draft(weights, support, [len(tokens)], Noise(seed))))

    roundings = optimise(log_probs, cost, support, options, Noise(seed), trace)
    distinct = dict.fromkeys(relaxed.writer.until_end(tokens) for tokens in roundings)
    candidates = [tokens for tokens in distinct if tokens]
    return relaxed.output_text(min(candidates, key=discrete_cost, default=()))


def optimise(
    log_probs: Tensor, cost: SoftLoss, support: Support, options: RelaxedOptions, noise: Noise, trace: Trace
) -> list[tuple[int, ...]]:
    """Step 2, on [1, position, token] log-probabilities. Returns the roundings that they pass through."""
    length = log_probs.shape[1]
    velocity = torch.zeros_like(log_probs)
    roundings = [_rounded(log_probs)]
    floor = min(_TEMPERATURE_FLOOR, options.temperature)
    for step in range(options.steps):
        logits = log_probs.detach().requires_grad_()
        temperature = max(floor, options.temperature * math.exp(-_ANNEALING_RATE * step))
        weights = relax(logits.log_softmax(-1), options.relaxation, temperature, noise)
        total = cost(Draft(weights, support, [length], noise))[0]
        # The exponentiated step takes the gradient for the probabilities, and the other that for the logits.
        (gradient,) = torch.autograd.grad(total, weights if options.optimiser == "exponentiated" else logits)
        step_size = options.learning_rate / math.sqrt(step + 1)
        velocity = options.momentum * velocity + step_size * gradient
        log_probs = (log_probs - velocity).log_softmax(-1)
        roundings.append(_rounded(log_probs))
        trace.step({"energy": total.item()})
    return roundings


def _rounded(log_probs: Tensor) -> tuple[int, ...]:
    return tuple(log_probs[0].argmax(-1).tolist())


def relax(log_probs: Tensor, relaxation: Relaxation, temperature: float, noise: Noise) -> Tensor:
    """The weights that the models read. Gumbel-softmax is from Jang, Gu and Poole (2017)."""
    if relaxation in ("gumbel", "gumbel-straight-through"):
        soft = ((log_probs + noise.gumbel(*log_probs.shape)) / temperature).softmax(-1)
    else:
        soft = log_probs.exp()
    if relaxation in ("straight-through", "gumbel-straight-through"):
        # One-hot on the way forward, with the gradient of the soft weights.
        return one_hot(soft.argmax(-1), like=soft) + (soft - soft.detach())
    return soft


def _cost_per_token(relaxed: Relaxed, problem: Problem, context: Context, length: int) -> SoftLoss:
    """The mixture of the models' costs per token, plus the constraints' weighted losses."""
    options = relaxed.options
    constraint_losses = relaxed.soft_losses(problem)
    partner_share = options.partner_share if options.partner_model else 0

    def model_cost(draft: Draft) -> Tensor:
        return context.soft_surprisal(draft, ends=relaxed.ends_by_itself)

    terms: list[tuple[float, SoftLoss]] = [(1 - partner_share, model_cost)]
    if partner_share:
        terms.append((partner_share, partner_cost(relaxed, problem, room=length + 1)))
    for constraint in relaxed.constraints:
        terms.append((constraint.options.weight * length, constraint_losses[constraint.name]))

    def cost(draft: Draft) -> Tensor:
        return torch.stack([weight * loss(draft) for weight, loss in terms]).sum(0) / length

    return cost


def partner_cost(relaxed: Relaxed, problem: Problem, room: int) -> SoftLoss:
    """The second model's negative log-likelihood, in the direction that it reads."""
    partner = relaxed.writers["partner_model"]
    template = training_of(relaxed.checkpoints["partner_model"]).get("prompt", relaxed.options.prompt)
    if relaxed.options.partner_reads == "forward":
        context = Context(partner, partner.prompt_ids(template, **problem.parts), room)
        return lambda draft: context.soft_surprisal(draft, ends=relaxed.ends_by_itself)
    if relaxed.options.partner_reads == "backward":
        context = Context(partner, partner.reversed_prompt(problem.right), room)
        return lambda draft: context.soft_surprisal(replace(draft, weights=draft.weights.flip(1)), ends=False)
    return _channel_cost(partner, template, problem, room)


def _channel_cost(partner: Writer, template: str, problem: Problem, room: int) -> SoftLoss:
    """-log p(source | output), for which the output stands in the prompt where the source would."""
    opening, closing = partner.frame
    head, _, tail = template.partition("{source}")
    before = opening + partner.template_ids(head.rstrip(" "), **problem.parts)
    after = partner.template_ids(tail, **problem.parts) + closing
    source = [*partner.continuation(problem.source), partner.end]
    embeddings = partner.inputs.rows

    def encoder_decoder_cost(draft: Draft) -> Tensor:
        encoder = partner.model.get_encoder()
        inputs, _ = framed(embeddings[before], draft.sequences(partner.inputs), embeddings[after])
        with stand_in_tokens(encoder, inputs) as ids:
            encoded = encoder(ids)
        logits: Tensor = partner.run(ids_tensor([partner.decoder_start + source[:-1]]), encoder_outputs=encoded).logits
        log_probs = logits[:, -len(source) :].float().log_softmax(-1)
        return -log_probs[:, range(len(source)), source].sum(1)

    if partner.is_encoder_decoder:
        return encoder_decoder_cost

    context = Context(partner, before, room + len(after) + len(source))
    rest_of_prompt = embeddings[after]

    def causal_cost(draft: Draft) -> Tensor:
        sequences = [torch.cat([output, rest_of_prompt]) for output in draft.sequences(partner.inputs)]
        return context.surprisal_after(sequences, source)

    return causal_cost
