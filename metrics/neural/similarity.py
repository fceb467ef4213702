"""How much of a text's meaning an output keeps: the USIM, WSIM and WMD of MuCoCO (Kumar et al. 2021)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from metrics.arrays import Floats
from metrics.base import Need
from metrics.neural.base import Against, Compared, ComparingMetric, DefaultModels, ModelOptions
from metrics.neural.checkpoints import Checkpoint

if TYPE_CHECKING:
    from torch import Tensor

_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SMALL = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCE_MODELS = DefaultModels("sentence-transformers/all-mpnet-base-v2", _MULTILINGUAL)
# The transport problem takes cubic time.
_MOST_MOVED_TOKENS = 1024
# So many that the solver never stops early.
_MOST_SOLVER_STEPS = 10**8


class SimilarityOptions(ModelOptions):
    """The model, and whose meaning an output should keep."""

    against: Against = "sources"
    """Whether an output is compared with its source or with its references."""


def _cosines(vectors: dict[str, "Tensor"], outputs: Sequence[str], targets: Sequence[str]) -> Floats:
    """Each pair's cosine. An empty output keeps nothing, whatever vector the model gives it."""
    import torch

    output_vectors = torch.stack([vectors[text] for text in outputs])
    target_vectors = torch.stack([vectors[text] for text in targets])
    cosines = torch.cosine_similarity(output_vectors, target_vectors).double().numpy()
    is_empty = [not output.strip() for output in outputs]
    return np.where(is_empty, 0, cosines)


def sentence_similarity(checkpoint: Checkpoint, outputs: list[str], targets: list[str]) -> Compared:
    """The cosine of each pair's embeddings under a sentence-transformers model."""
    from metrics.neural.runtime.loading import load_cached
    from metrics.neural.runtime.sentences import SentenceEncoder

    encoder = load_cached(SentenceEncoder, checkpoint)
    texts = list(dict.fromkeys([*outputs, *targets]))
    encoded = encoder.tokens(texts)
    vectors = encoder.states(encoded, encoder.embedding)
    too_long = {text for text, tokens in zip(texts, encoded, strict=True) if tokens.truncated}
    truncated = [output in too_long or target in too_long for output, target in zip(outputs, targets, strict=True)]
    return Compared(_cosines(dict(zip(texts, vectors, strict=True)), outputs, targets), truncated)


SimilarityOptionsT = TypeVar("SimilarityOptionsT", bound=SimilarityOptions)


class SentenceMetric(ComparingMetric[SimilarityOptionsT]):
    """A metric whose option `model` is a sentence encoder."""

    needs: Need = "sources"

    def result_version(self) -> int:
        # Version 1 overlooked most settings of sentence-transformers. These models have none of those.
        unchanged = self.options.model in ("", _SMALL, *SENTENCE_MODELS)
        return super().result_version() if unchanged else 2


class Usim(SentenceMetric[SimilarityOptions]):
    """The cosine of the two texts' sentence embeddings."""

    name = "usim"
    title = "USIM"
    options_type = SimilarityOptions
    default_models = {"model": SENTENCE_MODELS}

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        return sentence_similarity(self.checkpoint, outputs, targets)


class Wsim(ComparingMetric[SimilarityOptions]):
    """The cosine of the two texts' mean static embeddings. A model's input table stands in for Wieting's SIM."""

    name = "wsim"
    title = "WSIM"
    options_type = SimilarityOptions
    needs = "sources"
    default_models = {"model": DefaultModels(_SMALL, _MULTILINGUAL)}

    def embeddings(self, texts: Sequence[str]) -> dict[str, "Tensor"]:
        """[token, width] for each text."""
        from metrics.neural.runtime.encoders import Encoder
        from metrics.neural.runtime.loading import load_cached

        encoder = load_cached(Encoder, self.checkpoint)
        table = encoder.model.get_input_embeddings().weight
        distinct = list(set(texts))
        token_ids = encoder.tokenizer(distinct, add_special_tokens=False)["input_ids"]
        return {text: table[ids].cpu().double() for text, ids in zip(distinct, token_ids, strict=True)}

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        # The sum points the same way as the mean, and is defined for an empty text.
        vectors = {text: rows.sum(dim=0) for text, rows in self.embeddings([*outputs, *targets]).items()}
        return Compared(_cosines(vectors, outputs, targets), [False] * len(outputs))


class Wmd(Wsim):
    """Word mover's distance: the cheapest transport between static token embeddings, at a cost of 1 - cosine."""

    name = "wmd"
    title = "WMD"
    higher_is_better = False
    libraries = ("torch", "transformers", "POT")

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        from ot import emd2
        from torch.nn.functional import normalize

        unit_vectors = {text: normalize(rows) for text, rows in self.embeddings([*outputs, *targets]).items()}
        # An empty text is as far as an unrelated one.
        distances = np.ones(len(outputs))
        truncated = []
        for index, (output, target) in enumerate(zip(outputs, targets, strict=True)):
            output_vectors = unit_vectors[output]
            target_vectors = unit_vectors[target]
            truncated.append(max(len(output_vectors), len(target_vectors)) > _MOST_MOVED_TOKENS)
            cosines = output_vectors[:_MOST_MOVED_TOKENS] @ target_vectors[:_MOST_MOVED_TOKENS].T
            costs = (1 - cosines).clamp(min=0).numpy()
            if costs.size:
                # With empty lists of weights, all of a text's tokens weigh the same.
                distances[index] = emd2([], [], costs, numItermax=_MOST_SOLVER_STEPS)
        return Compared(distances, truncated)
