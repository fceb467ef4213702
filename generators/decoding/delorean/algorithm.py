"""DeLorean (Qin et al. 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AutoModelForNextSentencePrediction

from generators.base import Trace
from generators.decoding.delorean.options import DeloreanOptions
from generators.decoding.local import LocalGenerator
from generators.decoding.ranking import best, sound
from generators.runtime.context import Context, Walk, likeliest
from generators.runtime.drafts import Draft, Noise, Support, ids_tensor
from generators.tasks import Problem
from generators.texts import end_of
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import load_model, size_of, warm
from metrics.neural.runtime.tokenizing import load_tokenizer

_FEEDBACK_TEMPERATURE, _START_TEMPERATURE = 0.1, 0.01


def forward_pass(context: Context, logits: Tensor, mixing: float, temperature: float) -> tuple[Tensor, Walk]:
    """Mix the model's prediction into each of the [position, token] logits, and feed the mixture back."""
    walk, rows = Walk(context, 1), []
    for row in logits:
        rows.append(mixing * walk.logits[0] + (1 - mixing) * row)
        walk.feed_softly((rows[-1][None] / temperature).softmax(-1))
    return torch.stack(rows), walk


def decode(delorean: LocalGenerator[DeloreanOptions], problem: Problem, seed: int, trace: Trace) -> str:
    options, writer, noise, texts = delorean.options, delorean.writer, Noise(seed), []
    original = writer.continuation(problem.source) if any(c.needs == "source" for c in delorean.constraints) else []
    length = len(original) or options.length
    context, soft = delorean.context(problem, length), delorean.soft_losses(problem)
    support = Support(len(context.first))
    with torch.no_grad():
        if original:
            first = context.predictions(ids_tensor([original]))[0, :-1]
        else:
            first = forward_pass(context, context.first.expand(length, -1), 1, _START_TEMPERATURE)[0]
    for steps in map(int, options.backward_steps.split()):
        logits = first
        for _ in range(options.passes):
            for _ in range(steps):
                free = logits[None].detach().requires_grad_()
                draft = Draft(free.softmax(-1), support, [length], noise, logits=free)
                losses = {name: loss(draft)[0] for name, loss in soft.items()}
                energy = torch.stack([each.options.weight * losses[each.name] for each in delorean.constraints]).sum()
                gradient = torch.autograd.grad(energy, free)[0][0]
                logits = logits - options.step_size * logits.norm() * gradient / gradient.norm().clamp(min=1e-30)
                trace.step({"energy": energy.item()} | {f"loss:{name}": loss.item() for name, loss in losses.items()})
            logits, walk = forward_pass(context, logits, options.mixing, _FEEDBACK_TEMPERATURE)
            texts.append(_completed(delorean, walk, logits.argmax(-1).tolist()))
    if "ranking_model" not in delorean.checkpoints:
        return best(texts, problem, context, delorean.constraints)
    return _most_coherent(sound(texts, problem), problem, delorean.checkpoints["ranking_model"])


def _completed(delorean: LocalGenerator[DeloreanOptions], walk: Walk, tokens: list[int]) -> str:
    options, writer = delorean.options, delorean.writer
    if len(writer.until_end(tokens)) == len(tokens) and end_of(writer.text(tokens), options.stop) is None:
        (tokens,) = walk.finish(likeliest, options.max_tokens, options.stop, [tokens])
    return delorean.finished(writer.until_end(tokens))


class _NextSentence:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model = load_model(AutoModelForNextSentencePrediction, checkpoint)
        self.tokenizer, self.size = load_tokenizer(checkpoint), size_of(self.model)
        speed_up(self.model)

    @torch.no_grad()
    def follows(self, firsts: Sequence[str], seconds: Sequence[str]) -> Tensor:
        longest = self.model.config.max_position_embeddings
        inputs = self.tokenizer(firsts, seconds, padding=True, truncation=True, max_length=longest, return_tensors="pt")
        return self.model(**inputs.to(self.model.device)).logits[:, 0]  # type: ignore[no-any-return]


def _most_coherent(texts: list[str], problem: Problem, checkpoint: Checkpoint) -> str:
    ranker, left, right = warm(_NextSentence, checkpoint), problem.left, problem.right
    scores = ranker.follows([left] * len(texts), [f"{text} {right}".strip() for text in texts])
    if right:
        scores += ranker.follows([f"{left} {text}" for text in texts], [right] * len(texts))
    return texts[int(scores.argmax())]
