"""DeLorean decoding (Qin et al. 2020).

The variable is a row of logits for each position of the output.

1. Initialise the logits from the language model.
2. Backward pass: take gradient steps on the logits, towards the constraints.
3. Forward pass: from left to right, mix the model's own prediction into each row.
4. Take the likeliest tokens as a candidate, and go back to 2.
5. Rank the candidates by how well they cohere with their context.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from transformers import AutoModelForNextSentencePrediction

from generators.base import SoftLoss, Trace
from generators.decoding.delorean.options import DeloreanOptions
from generators.decoding.local import LocalGenerator
from generators.decoding.ranking import best_text, without_degenerate
from generators.runtime.context import Context, Continuations, likeliest
from generators.runtime.drafts import Draft, Noise, Support, ids_tensor
from generators.tasks import Problem
from generators.texts import end_of
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import load_cached, load_model, size_of
from metrics.neural.runtime.tokenizing import load_tokenizer

Delorean = LocalGenerator[DeloreanOptions]
# The model is fed softmax(logits / temperature). At the start, that is all but greedy decoding.
_START_TEMPERATURE = 0.01
_FEEDBACK_TEMPERATURE = 0.1
# It keeps a gradient of 0 from being divided by 0.
_LEAST_NORM = 1e-30


def decode(delorean: Delorean, problem: Problem, seed: int, trace: Trace) -> str:
    """Run the passes for each number of backward steps, and rank all their candidates."""
    options = delorean.options
    noise = Noise(seed)
    source = delorean.writer.continuation(problem.source) if delorean.rewrites_source else []
    length = len(source) or options.length
    context = delorean.context(problem, room=length)
    losses = delorean.soft_losses(problem)
    support = Support(len(context.first_logits))

    start = initial_logits(context, source, length)
    candidates = []
    for backward_steps in options.backward_steps.split():
        logits = start
        for _ in range(options.passes):
            for _ in range(int(backward_steps)):
                logits = backward_step(delorean, logits, losses, support, noise, trace)
            logits, continuation = forward_pass(context, logits, options.mixing, _FEEDBACK_TEMPERATURE)
            candidates.append(_complete(delorean, continuation, logits.argmax(-1).tolist()))

    if "ranking_model" not in delorean.checkpoints:
        return best_text(candidates, problem, context, delorean.constraints)
    return most_coherent(without_degenerate(candidates, problem), problem, delorean.checkpoints["ranking_model"])


@torch.no_grad()
def initial_logits(context: Context, source: list[int], length: int) -> Tensor:
    """Step 1: the model's [position, token] logits along the text to rewrite, or else along its own run."""
    if source:
        return context.predictions(ids_tensor([source]))[0, :-1]
    # With all the weight on the model, the logits that go in count for nothing.
    placeholder = context.first_logits.expand(length, -1)
    logits, _ = forward_pass(context, placeholder, mixing=1, temperature=_START_TEMPERATURE)
    return logits


def backward_step(
    delorean: Delorean, logits: Tensor, losses: Mapping[str, SoftLoss], support: Support, noise: Noise, trace: Trace
) -> Tensor:
    """Step 2: move the logits against the gradient, by a fixed share of their own norm."""
    variable = logits[None].detach().requires_grad_()
    draft = Draft(variable.softmax(-1), support, [len(logits)], noise, logits=variable)
    values = {name: loss(draft)[0] for name, loss in losses.items()}
    weighted = [constraint.options.weight * values[constraint.name] for constraint in delorean.constraints]
    energy = torch.stack(weighted).sum()
    (gradients,) = torch.autograd.grad(energy, variable)
    gradient = gradients[0]
    trace.step({"energy": energy.item()} | {f"loss:{name}": value.item() for name, value in values.items()})
    step_length = delorean.options.step_size * logits.norm()
    stepped: Tensor = logits - step_length * gradient / gradient.norm().clamp(min=_LEAST_NORM)
    return stepped


def forward_pass(context: Context, logits: Tensor, mixing: float, temperature: float) -> tuple[Tensor, Continuations]:
    """Step 3: mix the model's prediction into each row of logits, and feed it the mixture.

    Returns the mixed logits, and the model as it is after reading them.
    """
    continuation = Continuations(context, rows=1)
    mixed_rows = []
    for backward_row in logits:
        mixed = mixing * continuation.logits[0] + (1 - mixing) * backward_row
        mixed_rows.append(mixed)
        continuation.feed_softly((mixed[None] / temperature).softmax(-1))
    return torch.stack(mixed_rows), continuation


def _complete(delorean: Delorean, continuation: Continuations, tokens: list[int]) -> str:
    """Step 4: the tokens' text, continued greedily if it has not ended."""
    options = delorean.options
    writer = delorean.writer
    has_end_token = not writer.ends.isdisjoint(tokens)
    if not has_end_token and end_of(writer.text(tokens), options.stop) is None:
        (tokens,) = continuation.finish(likeliest, options.max_tokens, options.stop, begun=[tokens])
    return delorean.output_text(writer.until_end(tokens))


class _NextSentenceModel:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model = load_model(AutoModelForNextSentencePrediction, checkpoint)
        self.tokenizer = load_tokenizer(checkpoint)
        self.size = size_of(self.model)
        speed_up(self.model)

    @torch.no_grad()
    def follows(self, firsts: Sequence[str], seconds: Sequence[str]) -> Tensor:
        """For each pair, BERT's logit that the second text comes after the first."""
        longest = self.model.config.max_position_embeddings
        inputs = self.tokenizer(firsts, seconds, padding=True, truncation=True, max_length=longest, return_tensors="pt")
        logits: Tensor = self.model(**inputs.to(self.model.device)).logits
        return logits[:, 0]


def most_coherent(texts: list[str], problem: Problem, checkpoint: Checkpoint) -> str:
    """Step 5: the text that best follows the left context, and that the right context best follows."""
    ranker = load_cached(_NextSentenceModel, checkpoint)
    with_right = [f"{text} {problem.right}".strip() for text in texts]
    scores = ranker.follows([problem.left] * len(texts), with_right)
    if problem.right:
        with_left = [f"{problem.left} {text}" for text in texts]
        scores += ranker.follows(with_left, [problem.right] * len(texts))
    return texts[int(scores.argmax())]
