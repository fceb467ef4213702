"""Fine-tunes models that write: COLD's right-to-left model, and the base of STRAP's two."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from generators.runtime.drafts import padded
from generators.runtime.writer import Tokenization
from generators.training.fitting import Fitting, Progress, Quality, mixed_precision, silent
from generators.training.folders import claim, save
from generators.training.options import ReverseOptions, TrainingOptions
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from metrics.neural.runtime.architectures import refuse_masked, stated_length
from metrics.neural.runtime.loading import device, load_model, pretrained
from metrics.neural.runtime.tokenizing import load_tokenizer

UNSCORED = -100


class Learner(Tokenization):
    def __init__(self, name: str) -> None:
        self.checkpoint = resolve(name)
        config = pretrained(AutoConfig, self.checkpoint)
        refuse_masked(self.checkpoint, config)
        super().__init__(load_tokenizer(self.checkpoint), config, chats=False)
        self.model = load_model(
            AutoModelForSeq2SeqLM if self.is_encoder_decoder else AutoModelForCausalLM, self.checkpoint
        )

    def unfreeze(self) -> None:
        """All but the tables of tokens."""
        self.model.to(device()).requires_grad_(True)
        for table in (self.model.get_input_embeddings(), self.model.get_output_embeddings()):
            table.requires_grad_(False)

    def _surprisals(self, pairs: Sequence[tuple[list[int], list[int]]]) -> Tensor:
        """Of each token of the targets, given their prompts."""
        if self.is_encoder_decoder:
            prompts, labels = [prompt for prompt, _ in pairs], padded([target for _, target in pairs], UNSCORED)
            inputs = {
                "input_ids": padded(prompts),
                "attention_mask": padded([[1] * len(prompt) for prompt in prompts]),
                "decoder_input_ids": self.model.prepare_decoder_input_ids_from_labels(labels),
            }
        else:
            inputs = {"input_ids": padded([(prompt + target)[:-1] for prompt, target in pairs])}
            labels = padded([[UNSCORED] * (len(prompt) - 1) + target for prompt, target in pairs], UNSCORED)
        scored = labels != UNSCORED
        # Only the scored positions reach the vocabulary.
        with self.model.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][scored]):
            logits = self.model(**inputs, use_cache=False).logits
        return functional.cross_entropy(logits, labels[scored], reduction="none")

    def learn(
        self,
        kind: str,
        texts: Sequence[str],
        pairs: Sequence[tuple[list[int], list[int]]],
        options: TrainingOptions,
        progress: Progress,
    ) -> dict[str, Any]:
        """Learn to write each pair's target after its prompt. Pairs with the same text stay in one split."""
        fitting = Fitting(texts, options, progress)

        def loss(batch: list[int]) -> Tensor:
            with mixed_precision():
                return self._surprisals([pairs[row] for row in batch]).mean()

        def quality(rows: list[int]) -> Quality:
            each = [self._surprisals([pairs[row] for row in batch]) for batch in fitting.batches(rows)]
            return {"perplexity": math.exp(sum(map(float, map(Tensor.sum, each))) / sum(map(len, each)))}

        self.unfreeze()
        report = {"kind": kind, "base": f"{self.checkpoint.name}@{self.checkpoint.revision}"}
        return report | fitting.fit(self.model, loss, quality, lower_is_better=True)


def train_reverse(
    texts: Sequence[str], out: Path, options: ReverseOptions, progress: Progress = silent
) -> dict[str, Any]:
    claim(out)
    learner = Learner(options.model)
    if learner.is_encoder_decoder:
        raise InputError(f"The model {learner.checkpoint.name!r} is an encoder-decoder. This takes a causal one.")
    longest = min(options.longest, stated_length(learner.model.config))
    pairs = [([learner.start], [*learner.continuation(text.strip())[::-1], learner.end][:longest]) for text in texts]
    report = learner.learn("reverse-lm", texts, pairs, options, progress)
    save(out, learner.model, learner.tokenizer, report)
    return report
