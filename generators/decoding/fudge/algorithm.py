"""FUDGE decoding (Yang and Klein 2021).

By Bayes' rule, p(x_t | x_<t, a) ∝ p(a | x_≤t) · p(x_t | x_<t), where a is an attribute of the finished text.
At each step:

1. Take the language model's likeliest tokens as candidates.
2. Let the future discriminator estimate p(a | x_≤t) for each.
3. Sample by the product of the two probabilities.
"""

import torch
from torch import Tensor
from torch.nn import functional

from generators.base import Trace
from generators.decoding.fudge.options import FudgeOptions
from generators.decoding.local import LocalGenerator
from generators.helpers import label_index
from generators.runtime.context import Continuations, sampler
from generators.runtime.discriminator import LstmState, load_discriminator
from generators.runtime.drafts import Noise, ids_tensor
from generators.tasks import Problem
from metrics.neural.runtime.loading import load_cached

Fudge = LocalGenerator[FudgeOptions]


@torch.no_grad()
def decode(fudge: Fudge, problem: Problem, seed: int, trace: Trace) -> str:
    """Decode from left to right, with each next token reweighted."""
    options = fudge.options
    future = _Future(fudge, problem)
    draw = sampler(Noise(seed), top_k=options.top_k)

    def choose(logits: Tensor) -> Tensor:
        log_probs, candidates = logits[0].log_softmax(-1).topk(min(options.candidates, logits.shape[1]))
        attribute_log_probs, states = future.estimate(candidates)
        chosen = draw((log_probs + options.strength * attribute_log_probs)[None])
        future.advance(int(candidates[chosen]), (states[0][:, chosen], states[1][:, chosen]))
        trace.step({"loss:fluency": -log_probs[chosen], "loss:discriminator": -attribute_log_probs[chosen]})
        return candidates[chosen]

    (tokens,) = Continuations(fudge.context(problem), rows=1).finish(choose, options.max_tokens, options.stop)
    return fudge.output_text(tokens)


class _Future:
    """The discriminator as it follows one text. Its state is carried along, so a candidate costs one LSTM step.

    The attribute is a label, or else that the constraints' words will come.
    """

    def __init__(self, fudge: Fudge, problem: Problem) -> None:
        checkpoint = fudge.checkpoints["discriminator_model"]
        self._model = load_cached(load_discriminator, checkpoint)
        self._label = label_index(checkpoint, fudge.options.label, "label") if fudge.options.label else None
        self._awaited_words = fudge.required_tokens(problem) if self._label is None else []
        self._state: LstmState | None = None
        if problem.left:
            _, self._state = self._model(ids_tensor([fudge.writer.ids(problem.left)]))

    def estimate(self, candidates: Tensor) -> tuple[Tensor, LstmState]:
        """log p(attribute | the text so far and the candidate), and the LSTM's state after each candidate."""
        state = None
        if self._state is not None:
            hidden, cell = self._state
            state = hidden.repeat(1, len(candidates), 1), cell.repeat(1, len(candidates), 1)
        outputs, states = self._model(candidates[:, None], state)
        if self._label is not None:
            return outputs[:, 0].log_softmax(-1)[:, self._label], states

        words = ids_tensor(self._awaited_words)
        by_word = functional.logsigmoid(self._model.word_logits(outputs, words[None]))[:, 0]
        # A candidate that is the word needs no prediction.
        by_word = by_word.masked_fill(candidates[:, None] == words, 0)
        return by_word.sum(-1) / max(len(words), 1), states

    def advance(self, token: int, state: LstmState) -> None:
        """Go on after the chosen token. A word that has come is no longer waited for."""
        self._state = state
        self._awaited_words = [word for word in self._awaited_words if word != token]


def label_loss(fudge: Fudge, problem: Problem, text: str) -> float:
    """-ln p(label) for the finished text."""
    checkpoint = fudge.checkpoints["discriminator_model"]
    tokens = [*fudge.writer.ids(f"{problem.left} {text}".strip()), fudge.writer.end]
    logits, _ = load_cached(load_discriminator, checkpoint)(ids_tensor([tokens]))
    label = label_index(checkpoint, fudge.options.label, "label")
    return -float(logits[0, -1].log_softmax(-1)[label])
