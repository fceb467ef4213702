"""Each soft loss against central differences, through the layers that the product really runs."""

import pytest
import torch

from generators.decoding.relaxed.algorithm import partner_cost, relax
from generators.runtime.drafts import Draft, Noise, Support, one_hot
from generators.tasks import Problem
from tests.generators.plain.product import ready
from tests.tiny_models import tiny_classifier, tiny_helper, tiny_language_model, tiny_model, tiny_translator

PROBLEM = Problem("we can meet tomorrow", "It was late.", "So we left.", ("meeting", "postponed"))
LENGTHS = [5, 3]


def check(loss, support, lengths=LENGTHS):
    def value(logits):
        return loss(Draft(logits.softmax(-1), support, lengths, Noise(0), logits=logits)).sum()

    logits = (3 * Noise(1).normal(len(lengths), max(lengths), len(support.ids))).requires_grad_()
    (gradient,) = torch.autograd.grad(value(logits), logits)
    steepest = gradient / gradient.norm()
    # Along the gradient, which tests its size, and along a mixture with chance, which tests its direction.
    for direction in (steepest, steepest + 0.3 * Noise(2).normal(*logits.shape)):
        with torch.no_grad():
            slope = (value(logits + 0.01 * direction) - value(logits - 0.01 * direction)) / 0.02
        assert float(slope) == pytest.approx(float((gradient * direction).sum()), abs=0.03 * float(gradient.norm()))


def whole(generator):
    return Support(len(generator.writer.outputs.rows))


@pytest.mark.parametrize("restricted", [False, True])
@pytest.mark.parametrize(
    ("task", "name", "settings"),
    [
        ("style", "classifier", lambda: {"model": tiny_classifier("roberta", "plain", "formal"), "label": "formal"}),
        ("style", "usim", lambda: {"model": tiny_model("bert")}),
        ("style", "wmd", lambda: {"model": tiny_model("bert")}),
        ("style", "overlap", dict),
        ("style", "overlap", lambda: {"aligned": True}),
        ("style", "topic", lambda: {"words": "the, to, meeting, and"}),
        ("abductive", "future", dict),
        ("abductive", "keywords", dict),
    ],
)
def test_constraints(task, name, settings, restricted):
    own = {f"{name}.{key}": value for key, value in settings().items()}
    generator = ready(
        "mucoco", {"task": task, "constraints": name, "model": tiny_language_model("gpt2")} | own
    ).generator
    needed = torch.tensor([*range(10, 90), *generator.required_tokens(PROBLEM)])
    support = Support(len(generator.writer.outputs.rows), needed) if restricted else whole(generator)
    check(generator.soft_losses(PROBLEM)[name], support)


@pytest.mark.parametrize("family", ["gpt2", "llama", "t5", "marian"])
def test_the_likelihood_and_its_one_hot_shortcut(family):
    model = tiny_language_model(family) if family in ("gpt2", "llama") else tiny_translator(family)
    generator = ready("relaxed", {"model": model}).generator
    context, support = generator.context(PROBLEM), whole(generator)
    check(lambda draft: context.soft_surprisal(draft, ends=True), support)

    tokens = torch.tensor([[20, 31, 42, 53, 64], [75, 86, 97, 0, 0]])
    weights, results = one_hot(tokens, torch.zeros(2, 5, len(support.ids))).requires_grad_(), []
    for columns in (None, tokens):
        loss = context.soft_surprisal(Draft(weights, support, LENGTHS, Noise(0), columns), ends=True)
        results.append((loss, torch.autograd.grad(loss.sum(), weights)[0]))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    rows = [[*row[:length], generator.writer.end] for row, length in zip(tokens.tolist(), LENGTHS, strict=True)]
    assert loss.tolist() == pytest.approx([float(row.sum()) for row in context.surprisals(rows)], abs=1e-3)


@pytest.mark.parametrize(
    ("reads", "partner"),
    [
        ("forward", lambda: tiny_language_model("llama")),
        ("backward", lambda: tiny_helper("reverse-lm")),
        ("channel", lambda: tiny_language_model("llama")),
        ("channel", lambda: tiny_translator("t5")),
    ],
)
def test_mixtures(reads, partner):
    settings = {"model": tiny_language_model("gpt2"), "partner_model": partner(), "partner_reads": reads}
    generator = ready("relaxed", settings | {"prompt": "Say {source} again"}).generator
    check(partner_cost(generator, PROBLEM, 6), whole(generator), [5])


def test_a_gumbel_softmax_sample_is_exact_and_straight_through_keeps_the_soft_gradient():
    probabilities = torch.tensor([0.6, 0.3, 0.1])
    logs = probabilities.log().repeat(20_000, 1).requires_grad_()
    hard, soft = (relax(logs, kind, 0.7, Noise(0)) for kind in ("gumbel-straight-through", "gumbel"))
    assert set(hard.unique().tolist()) == {0, 1}
    torch.testing.assert_close(hard.mean(0), probabilities, atol=0.01, rtol=0)
    torch.testing.assert_close(*(torch.autograd.grad(each[:, 0].sum(), logs)[0] for each in (hard, soft)))
