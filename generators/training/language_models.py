"""Fine-tunes models that write: COLD's right-to-left model, and the base of STRAP's two."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from generators.runtime.drafts import attention_mask, padded
from generators.runtime.writer import Tokenization
from generators.training.fitting import Fitting, Progress, mixed_precision, silent
from generators.training.folders import check_writable, save_model
from generators.training.options import ReverseOptions, TrainingOptions
from generators.training.reports import HelperReport, Quality, helper_report
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from metrics.neural.runtime.architectures import refuse_masked, stated_length
from metrics.neural.runtime.loading import device, load_model, pretrained
from metrics.neural.runtime.tokenizing import load_tokenizer

# transformers' label for a position that has no loss.
UNSCORED = -100


class Example(NamedTuple):
    """The tokens that a model should write after a prompt."""

    prompt: list[int]
    target: list[int]


class Learner(Tokenization):
    """A causal or encoder-decoder model that is to be fine-tuned."""

    def __init__(self, name: str) -> None:
        self.checkpoint = resolve(name)
        config = pretrained(AutoConfig, self.checkpoint)
        refuse_masked(self.checkpoint, config)
        super().__init__(load_tokenizer(self.checkpoint), config, chats=False)
        model_type = AutoModelForSeq2SeqLM if self.is_encoder_decoder else AutoModelForCausalLM
        self.model = load_model(model_type, self.checkpoint)

    def unfreeze(self) -> None:
        """Let all the weights learn, but for the tables of tokens."""
        self.model.to(device()).requires_grad_(True)
        for table in (self.model.get_input_embeddings(), self.model.get_output_embeddings()):
            table.requires_grad_(False)

    def _surprisals(self, examples: Sequence[Example]) -> Tensor:
        """The negative log-probability of each token of the targets, given their prompts."""
        if self.is_encoder_decoder:
            prompts = [example.prompt for example in examples]
            labels = padded([example.target for example in examples], UNSCORED)
            inputs = {
                "input_ids": padded(prompts),
                "attention_mask": attention_mask(prompts),
                "decoder_input_ids": self.model.prepare_decoder_input_ids_from_labels(labels),
            }
        else:
            # A position's label is the token after it, so the prompt's last position has the target's first.
            inputs = {"input_ids": padded([(prompt + target)[:-1] for prompt, target in examples])}
            labels = padded([[UNSCORED] * (len(prompt) - 1) + target for prompt, target in examples], UNSCORED)
        scored = labels != UNSCORED
        # Only the scored positions reach the vocabulary.
        with self.model.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][scored]):
            logits = self.model(**inputs, use_cache=False).logits
        return functional.cross_entropy(logits, labels[scored], reduction="none")

    def learn(
        self, kind: str, texts: Sequence[str], examples: Sequence[Example], options: TrainingOptions, progress: Progress
    ) -> HelperReport:
        """Learn to write each example's target. Examples with the same one of `texts` stay in one split."""
        fitting = Fitting(texts, options, progress)

        def surprisals(batch: list[int]) -> Tensor:
            return self._surprisals([examples[row] for row in batch])

        def loss(batch: list[int]) -> Tensor:
            with mixed_precision():
                return surprisals(batch).mean()

        def quality(rows: list[int]) -> Quality:
            by_batch = [surprisals(batch) for batch in fitting.batches(rows)]
            nats = sum(float(batch.sum()) for batch in by_batch)
            tokens = sum(len(batch) for batch in by_batch)
            return {"perplexity": math.exp(nats / tokens)}

        self.unfreeze()
        return helper_report(kind, self.checkpoint, fitting.fit(self.model, loss, quality, lower_is_better=True))


def train_reverse(
    texts: Sequence[str], out: Path, options: ReverseOptions, progress: Progress = silent
) -> HelperReport:
    """Fine-tune a causal model to write each text's tokens from the last to the first, and save it in `out`."""
    check_writable(out)
    learner = Learner(options.model)
    if learner.is_encoder_decoder:
        raise InputError(f"The model {learner.checkpoint.name!r} is an encoder-decoder. This takes a causal one.")
    longest = min(options.longest, stated_length(learner.model.config))
    examples = []
    for text in texts:
        target = [*reversed(learner.continuation(text.strip())), learner.end]
        examples.append(Example([learner.start], target[:longest]))
    report = learner.learn("reverse-lm", texts, examples, options, progress)
    save_model(out, learner.model, learner.tokenizer, report)
    return report
