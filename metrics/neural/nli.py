"""Consistency with the source, by natural language inference."""

from typing import Any

import numpy as np

from metrics.neural.base import Compared, ComparingMetric, ModelName, ModelOptions


class NliOptions(ModelOptions):
    label: ModelName = "entailment"
    """The model's label for entailment."""


class Nli(ComparingMetric[NliOptions]):
    """The probability that the source entails the output. A long source is read in windows, and the best counts."""

    name = "nli"
    title = "NLI consistency"
    options_type = NliOptions
    needs = "sources"
    default_models = {"model": ("cross-encoder/nli-deberta-v3-small", None)}

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        from metrics.neural.runtime.encoders import Classifier
        from metrics.neural.runtime.loading import warm

        model = warm(Classifier, self.checkpoint)
        room = model.longest - model.tokenizer.num_special_tokens_to_add(pair=True)
        windows = [_windows(model.tokenizer, room, *pair) for pair in zip(outputs, targets, strict=True)]
        hypotheses = [output for output, premises in zip(outputs, windows, strict=True) for _ in premises]
        pairs = model.encode([premise for premises in windows for premise in premises], hypotheses)
        entailed = model.logits(pairs).softmax(1)[:, model.label_index(self.options.label)].numpy()
        starts = np.cumsum([0, *map(len, windows[:-1])])
        # Anything entails an empty text, which should not score well for it.
        values = np.maximum.reduceat(entailed, starts) * [bool(output.strip()) for output in outputs]
        return Compared(values, np.maximum.reduceat([pair.truncated for pair in pairs], starts).tolist())


def _windows(tokenizer: Any, room: int, output: str, source: str) -> list[str]:
    """Stretches of the source that fit beside the output, overlapping by a quarter."""
    spans = tokenizer(source, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
    room = max(room - len(tokenizer(output, add_special_tokens=False)["input_ids"]), room // 2)
    if len(spans) <= room:
        return [source]
    # A window that starts inside a word can take a few tokens more.
    size = max(room - 4, 4)
    starts = [*range(0, len(spans) - size, size * 3 // 4), len(spans) - size]
    return [source[spans[start][0] : spans[start + size - 1][1]] for start in starts]
