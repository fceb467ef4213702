"""FUDGE (Yang and Klein 2021)."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from generators.base import Trace
from generators.decoding.fudge.options import FudgeOptions
from generators.decoding.local import LocalGenerator
from generators.helpers import label_index
from generators.runtime.context import Walk, sampler
from generators.runtime.discriminator import load_discriminator
from generators.runtime.drafts import Noise, ids_tensor
from generators.tasks import Problem
from metrics.neural.runtime.loading import warm


@torch.no_grad()
def decode(fudge: LocalGenerator[FudgeOptions], problem: Problem, seed: int, trace: Trace) -> str:
    options, writer, checkpoint = fudge.options, fudge.writer, fudge.checkpoints["discriminator_model"]
    discriminator, draw = warm(load_discriminator, checkpoint), sampler(Noise(seed), top_k=options.top_k)
    label = label_index(checkpoint, options.label, "label") if options.label else None
    words = fudge.required_tokens(problem) if label is None else []
    # Carried along, so that each candidate costs one step of the LSTM.
    state: Any = discriminator(ids_tensor([writer.ids(problem.left)]))[1] if problem.left else None

    def choose(logits: Tensor) -> Tensor:
        nonlocal state
        logs, tokens = logits[0].log_softmax(-1).topk(min(options.candidates, logits.shape[1]))
        outputs, states = discriminator(tokens[:, None], state and [part.repeat(1, len(tokens), 1) for part in state])
        if label is not None:
            future = outputs[:, 0].log_softmax(-1)[:, label]
        else:
            each = functional.logsigmoid(discriminator.word_logits(outputs, ids_tensor([words])))
            # A candidate that is the word needs no prediction.
            future = each[:, 0].masked_fill(tokens[:, None] == ids_tensor(words), 0).sum(-1) / max(len(words), 1)
        chosen = draw((logs + options.strength * future)[None])
        state = [part[:, chosen] for part in states]
        # A word that has come is no longer waited for.
        words[:] = [word for word in words if word != int(tokens[chosen])]
        trace.step({"loss:fluency": -logs[chosen], "loss:discriminator": -future[chosen]})
        return tokens[chosen]

    return fudge.finished(Walk(fudge.context(problem), 1).finish(choose, options.max_tokens, options.stop)[0])


def label_loss(fudge: LocalGenerator[FudgeOptions], problem: Problem, text: str) -> float:
    """-ln p(label) for the finished text."""
    writer, checkpoint = fudge.writer, fudge.checkpoints["discriminator_model"]
    tokens = [*writer.ids(f"{problem.left} {text}".strip()), writer.end]
    logits, _ = warm(load_discriminator, checkpoint)(ids_tensor([tokens]))
    return -float(logits[0, -1].log_softmax(-1)[label_index(checkpoint, fudge.options.label, "label")])
