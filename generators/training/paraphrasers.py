"""STRAP's paraphraser, and the inverse paraphraser that puts a style back (Krishna, Wieting and Iyyer 2020)."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import torch

from generators.helpers import require_helper, train_command
from generators.runtime.drafts import padded
from generators.runtime.writer import Writer
from generators.texts import word_ngrams
from generators.training.fitting import Progress, silent
from generators.training.folders import claim, save
from generators.training.language_models import Learner
from generators.training.options import InverseOptions, ParaphraserOptions, RewriterOptions
from metrics.neural.checkpoints import Checkpoint, resolve
from metrics.neural.spacing import normal_spacing
from metrics.neural.trained import training_of

Pair = tuple[str, str]
_PARAPHRASED_AT_ONCE = 64
_SHARE_FOR_PARAPHRASING = 0.3


def differ_enough(source: str, paraphrase: str, options: ParaphraserOptions) -> bool:
    """A model that learns from near copies learns to copy."""
    before, after = word_ngrams(source, 1), word_ngrams(paraphrase, 1)
    places = [before.index(word) for word in after if word in before]
    orders = [(a < b) - (a > b) for a, b in combinations(places, 2)]
    return (
        bool(before and after)
        and len(places) <= options.most_overlap * len(after)
        and sum(orders) <= options.most_order * len(orders)
        and abs(len(before) - len(after)) <= options.most_length_gap
    )


def _train(
    kind: str, pairs: Sequence[Pair], out: Path, options: RewriterOptions, progress: Progress, **facts: Any
) -> dict[str, Any]:
    learner = Learner(options.model)
    prompt = "Paraphrase: {source}" if learner.is_encoder_decoder else "{source}{end}"
    spelled = {
        pair: (learner.prompt_ids(prompt, source=pair[0]), [*learner.continuation(pair[1]), learner.end])
        for pair in pairs
        if max(len(learner.ids(text)) for text in pair) <= options.longest
    }
    report = learner.learn(kind, [target for _, target in spelled], list(spelled.values()), options, progress)
    save(out, learner.model, learner.tokenizer, report, prompt=prompt, **facts)
    return report


def train_paraphraser(
    pairs: Sequence[Pair], out: Path, options: ParaphraserOptions, progress: Progress = silent
) -> dict[str, Any]:
    claim(out)
    kept = [(normal_spacing(a), normal_spacing(b)) for a, b in pairs if differ_enough(a, b, options)]
    return _train("paraphraser", kept, out, options, progress)


def train_inverse(
    texts: Sequence[str], out: Path, options: InverseOptions, progress: Progress = silent
) -> dict[str, Any]:
    claim(out)
    checkpoint = require_helper(
        resolve(options.paraphraser), "paraphraser", "paraphraser", train_command("paraphraser")
    )
    pairs = _paraphrased(checkpoint, [normal_spacing(text) for text in texts], options, progress)

    def later(fraction: float, step: str) -> None:
        progress(_SHARE_FOR_PARAPHRASING + (1 - _SHARE_FOR_PARAPHRASING) * fraction, step)

    return _train("inverse-paraphraser", pairs, out, options, later, paraphraser=checkpoint.revision)


def _paraphrased(checkpoint: Checkpoint, texts: list[str], options: InverseOptions, progress: Progress) -> list[Pair]:
    """Each paraphrase with its original."""
    writer, template = Writer(checkpoint, False), training_of(checkpoint)["prompt"]
    texts = sorted((text for text in texts if 0 < len(writer.ids(text)) <= options.longest), key=len)
    sampling = {"do_sample": True, "top_p": options.top_p, "top_k": 50} if options.top_p else {}
    torch.manual_seed(options.seed)
    pairs: list[Pair] = []
    for start in range(0, len(texts), _PARAPHRASED_AT_ONCE):
        progress(_SHARE_FOR_PARAPHRASING * start / len(texts), "Paraphrasing")
        originals = texts[start : start + _PARAPHRASED_AT_ONCE]
        prompts = [writer.prompt_ids(template, source=text) for text in originals]
        # A causal model goes on from the last position, so its padding stands before the prompt.
        side = "right" if writer.is_encoder_decoder else "left"
        tokens, mask = padded(prompts, side=side), padded([[1] * len(prompt) for prompt in prompts], side=side)
        rows = writer.model.generate(tokens, attention_mask=mask, max_new_tokens=tokens.shape[1] + 5, **sampling)
        written = rows if writer.is_encoder_decoder else rows[:, tokens.shape[1] :]
        pairs += zip((writer.text(row).strip() for row in written.tolist()), originals, strict=True)
    return pairs
