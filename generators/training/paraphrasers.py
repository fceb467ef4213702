"""STRAP's paraphraser, and the inverse paraphraser that puts a style back (Krishna, Wieting and Iyyer 2020)."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from generators.helpers import require_helper, train_command
from generators.runtime.drafts import attention_mask, padded
from generators.runtime.writer import Writer
from generators.training.examples import differ_enough
from generators.training.fitting import Progress, progress_within, silent
from generators.training.folders import check_writable, save_model
from generators.training.language_models import Example, Learner
from generators.training.options import InverseOptions, ParaphraserOptions, RewriterOptions
from generators.training.reports import HelperReport
from metrics.neural.checkpoints import Checkpoint, resolve
from metrics.neural.spacing import normal_spacing
from metrics.neural.trained import training_of

_PARAPHRASED_AT_ONCE = 64
_PARAPHRASE_TOP_K = 50
# A paraphrase may be this many tokens longer than the longest prompt of its batch.
_SPARE_TOKENS = 5
# The share of an inverse paraphraser's progress that making its examples takes.
_SHARE_FOR_PARAPHRASING = 0.3


class _Rewrite(NamedTuple):
    source: str
    target: str


def _train(
    kind: str, rewrites: Sequence[_Rewrite], out: Path, options: RewriterOptions, progress: Progress, **facts: str
) -> HelperReport:
    learner = Learner(options.model)
    template = "Paraphrase: {source}" if learner.is_encoder_decoder else "{source}{end}"
    targets = []
    examples = []
    for source, target in dict.fromkeys(rewrites):
        if max(len(learner.ids(source)), len(learner.ids(target))) <= options.longest:
            prompt = learner.prompt_ids(template, source=source)
            examples.append(Example(prompt, [*learner.continuation(target), learner.end]))
            targets.append(target)
    report = learner.learn(kind, targets, examples, options, progress)
    save_model(out, learner.model, learner.tokenizer, report, prompt=template, **facts)
    return report


def train_paraphraser(
    pairs: Sequence[tuple[str, str]], out: Path, options: ParaphraserOptions, progress: Progress = silent
) -> HelperReport:
    """Learn from each (source, paraphrase) pair that differs enough, and save the model in `out`."""
    check_writable(out)
    rewrites = [
        _Rewrite(normal_spacing(source), normal_spacing(paraphrase))
        for source, paraphrase in pairs
        if differ_enough(source, paraphrase, options)
    ]
    return _train("paraphraser", rewrites, out, options, progress)


def train_inverse(
    texts: Sequence[str], out: Path, options: InverseOptions, progress: Progress = silent
) -> HelperReport:
    """Paraphrase texts of one style, learn to restore each from its paraphrase, and save the model in `out`."""
    check_writable(out)
    command = train_command("paraphraser")
    paraphraser = require_helper(resolve(options.paraphraser), "paraphraser", option="paraphraser", command=command)
    rewrites = _paraphrase(paraphraser, [normal_spacing(text) for text in texts], options, progress)
    training_progress = progress_within(progress, _SHARE_FOR_PARAPHRASING, 1)
    return _train("inverse-paraphraser", rewrites, out, options, training_progress, paraphraser=paraphraser.revision)


def _paraphrase(
    checkpoint: Checkpoint, texts: list[str], options: InverseOptions, progress: Progress
) -> list[_Rewrite]:
    """Each text as the target, with its paraphrase as the source."""
    writer = Writer(checkpoint, chats=False)
    template = training_of(checkpoint)["prompt"]
    texts = sorted((text for text in texts if 0 < len(writer.ids(text)) <= options.longest), key=len)
    sampling = {"do_sample": True, "top_p": options.top_p, "top_k": _PARAPHRASE_TOP_K} if options.top_p else {}
    torch.manual_seed(options.seed)
    rewrites = []
    for start in range(0, len(texts), _PARAPHRASED_AT_ONCE):
        progress(_SHARE_FOR_PARAPHRASING * start / len(texts), "Paraphrasing")
        originals = texts[start : start + _PARAPHRASED_AT_ONCE]
        prompts = [writer.prompt_ids(template, source=text) for text in originals]
        tokens = padded(prompts, side=writer.padding_side)
        mask = attention_mask(prompts, side=writer.padding_side)
        prompt_length = tokens.shape[1]
        sequences = writer.model.generate(
            tokens, attention_mask=mask, max_new_tokens=prompt_length + _SPARE_TOKENS, **sampling
        )
        outputs = sequences if writer.is_encoder_decoder else sequences[:, prompt_length:]
        for output, original in zip(outputs.tolist(), originals, strict=True):
            rewrites.append(_Rewrite(source=writer.text(output).strip(), target=original))
    return rewrites
