"""BERTScore (Zhang et al. 2020), with the models, layers and baselines of the bert-score package."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from importlib.resources import files
from itertools import chain
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from metrics.arrays import Floats
from metrics.batch import Batch, Run
from metrics.corpus import Corpus
from metrics.disk_cache import DiskCache, cache_key
from metrics.errors import InputError
from metrics.extras import require_extra
from metrics.neural.base import NO_DEFAULT, Against, Compared, ComparingMetric, ModelOptions
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of

if TYPE_CHECKING:
    from torch import Tensor

    from metrics.neural.runtime.bertscore_encoder import BertScoreEncoder
    from metrics.neural.runtime.packed import Encoded

# In the order of the columns of bert-score's baselines, after the layer.
_MEASURES = ("precision", "recall", "f1")
# bert-score lists these publishers' models by their older, bare names.
_BARE_NAME_PUBLISHERS = ("FacebookAI", "google-bert", "distilbert", "albert", "xlnet", "google-t5")
# For other families, version 1 had tokenizers that are now gone. It also read BART's last layer, whichever was chosen.
_UNCHANGED_FAMILIES = (
    *("bert", "camembert", "deberta", "deberta-v2", "distilbert", "electra", "mpnet", "roberta", "xlm-roberta"),
    *("gpt2", "t5"),
)
_WEIGHTLESS = (
    "BERTScore with idf is undefined here: each token of a text that the output is compared with occurs in all such "
    "texts, so its weights are all 0."
)
_TARGET_STATES = DiskCache("reference-states", most_bytes=4 * 2**30)
_TEXTS_TOKENISED_AT_ONCE = 1000


class BertScoreOptions(ModelOptions):
    """The options that the bert-score package has, and what an output is compared with."""

    layer: int | None = Field(None, ge=1)
    """The layer whose states are compared. If it is unset, bert-score's choice for the model is used."""
    measure: Literal["f1", "precision", "recall"] = "f1"
    """Precision matches the output's tokens, and recall those of the reference."""
    against: Against = "references"
    """Whether an output is compared with its references or with its source."""
    idf: bool = False
    """Weight tokens by their rarity among the texts that outputs are compared with."""
    rescale: bool = False
    """Rescale with bert-score's baseline, so that unrelated texts score about 0."""


class BertScore(ComparingMetric[BertScoreOptions]):
    """How well the tokens of an output and a reference match, by the cosine of their contextual embeddings."""

    name = "bertscore"
    title = "BERTScore"
    options_type = BertScoreOptions
    libraries = ("torch", "transformers", "bert-score")
    default_models = {"model": NO_DEFAULT}

    def default_model(self, option: str, language: str) -> str:
        from bert_score.utils import lang2model

        return str(lang2model[language])

    def scores_differently(self, checkpoint: Checkpoint) -> bool:
        family = config_of(checkpoint).get("model_type")
        return family not in _UNCHANGED_FAMILIES or super().scores_differently(checkpoint)

    def result_version(self) -> int:
        # Version 1 gave 0 where idf leaves the score undefined.
        return 2 if self.options.idf else super().result_version()

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        require_extra("models", self.title)
        from bert_score.utils import model2layers

        super().prepare(corpus, outputs_of)
        publisher, _, bare_name = self.checkpoint.name.partition("/")
        name = bare_name if publisher in _BARE_NAME_PUBLISHERS else self.checkpoint.name
        layer = self.options.layer or model2layers.get(name)
        if not layer:
            raise InputError(f"bert-score has no default layer for {name!r}. Set bertscore.layer.")
        self.pins["layer"] = layer
        self._baseline = self._read_baseline(name, layer) if self.options.rescale else 0.0
        if self.options.idf:
            self._count_documents(corpus)

    def _count_documents(self, corpus: Corpus) -> None:
        """Count the texts that outputs are compared with, and those that hold each token."""
        targets = chain.from_iterable(corpus.references) if self.needs == "references" else corpus.sources
        texts = [text for text in targets if text.strip()]
        self._documents = len(texts)
        self._frequencies: Counter[int] = Counter()
        for start in range(0, len(texts), _TEXTS_TOKENISED_AT_ONCE):
            for text in self._encoder.tokens(texts[start : start + _TEXTS_TOKENISED_AT_ONCE]):
                self._frequencies.update(set(text.ids))

    def _read_baseline(self, name: str, layer: int) -> float:
        """The score of unrelated texts, from the package's tables."""
        table = files("bert_score") / "rescale_baseline" / self.language / f"{name}.tsv"
        if not table.is_file():
            raise InputError(
                f"bert-score has no baseline for {name!r} in this language. Give the language, or do not rescale."
            )
        self.pins["rescale"] = self.language
        _header, *lines = table.read_text().splitlines()
        for line in lines:
            # The files are comma-separated, whatever their name says.
            row_layer, *baselines = line.split(",")
            if int(row_layer) == layer:
                return float(baselines[_MEASURES.index(self.options.measure)])
        raise InputError(f"The model {name!r} has no layer {layer}.")

    @property
    def _encoder(self) -> "BertScoreEncoder":
        from metrics.neural.runtime.bertscore_encoder import BertScoreEncoder
        from metrics.neural.runtime.loading import load_cached

        return load_cached(BertScoreEncoder, self.checkpoint, self.pins["layer"])

    def statistics(self, batch: Batch) -> Floats:
        statistics = super().statistics(batch)
        if self.options.idf:
            # The targets alone decide this, so that every system loses the same items.
            undefined = self.scorable(batch) & [self._any_weightless(texts) for texts in self.targets(batch)]
            statistics[undefined] = np.nan
            for index in np.flatnonzero(undefined).tolist():
                batch.remarks[self].flags["without idf weight"].add(index)
                batch.remarks[self].explanations[index] = _WEIGHTLESS
        return statistics

    def _any_weightless(self, texts: Sequence[str]) -> bool:
        """Whether any of the texts has only tokens that every document has."""
        encoded = self._encoder.tokens(texts)
        return any(all(self._frequencies[token] == self._documents for token in text.ids) for text in encoded)

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        texts = list(dict.fromkeys([*targets, *outputs]))
        encoded = dict(zip(texts, self._encoder.tokens(texts), strict=True))
        states = self._states(encoded, set(targets))
        weights = {text: self._weights(tokens.ids) for text, tokens in encoded.items()}
        special_tokens = self._encoder.tokenizer.num_special_tokens_to_add()
        values = np.zeros(len(outputs))
        truncated = []
        for index, (output, target) in enumerate(zip(outputs, targets, strict=True)):
            truncated.append(encoded[output].truncated or encoded[target].truncated)
            either_is_empty = min(len(encoded[output].ids), len(encoded[target].ids)) <= special_tokens
            if not either_is_empty:
                cosines = states[output] @ states[target].T
                values[index] = self._greedy_match(cosines, weights[output], weights[target])
        return Compared((values - self._baseline) / (1 - self._baseline), truncated)

    def _greedy_match(self, cosines: "Tensor", output_weights: "Tensor", target_weights: "Tensor") -> float:
        """The chosen measure, where each token of [output token, target token] is matched with its most similar."""
        precision = float(cosines.amax(dim=1) @ output_weights)
        recall = float(cosines.amax(dim=0) @ target_weights)
        if self.options.measure == "precision":
            return precision
        if self.options.measure == "recall":
            return recall
        return 2 * precision * recall / (precision + recall) if precision + recall else 0

    def _states(self, encoded: dict[str, "Encoded"], targets: set[str]) -> dict[str, "Tensor"]:
        """Each text's unit vectors. The targets' are kept on disk, so that a later system costs only its own tokens."""
        import torch

        identity = self.checkpoint.revision, self.checkpoint.precision, self.pins["layer"], super().result_version()
        keys = {text: cache_key(*identity, encoded[text].ids) for text in targets}
        states = {}
        for text, stored in zip(keys, _TARGET_STATES.get(list(keys.values())), strict=True):
            if stored:
                states[text] = torch.frombuffer(bytearray(stored), dtype=torch.float32).view(len(encoded[text].ids), -1)
        missing = [text for text in encoded if text not in states and encoded[text].ids]
        computed = self._encoder.states([encoded[text] for text in missing], torch.nn.functional.normalize)
        states |= zip(missing, computed, strict=True)
        _TARGET_STATES.put({keys[text]: states[text].numpy().tobytes() for text in missing if text in keys})
        return states

    def _weights(self, ids: list[int]) -> "Tensor":
        """Each token's share of the text: by its idf, or else equal for all but the two that frame the text."""
        import torch

        if self.options.idf:
            weights = [math.log((self._documents + 1) / (self._frequencies[token] + 1)) for token in ids]
        else:
            tokenizer = self._encoder.tokenizer
            frame = (tokenizer.cls_token_id, tokenizer.sep_token_id)
            weights = [0.0 if token in frame else 1.0 for token in ids]
        return torch.tensor(weights) / (sum(weights) or 1)
