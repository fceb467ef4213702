"""How much of a text's meaning an output keeps: the USIM, WSIM and WMD of MuCoCO (Kumar et al. 2021)."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from metrics.errors import InputError
from metrics.neural.base import Against, Compared, ComparingMetric, ModelOptions
from metrics.neural.checkpoints import Checkpoint

_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SENTENCE_MODELS = ("sentence-transformers/all-mpnet-base-v2", _MULTILINGUAL)
# The transport problem takes cubic time.
_MOST_MOVED_TOKENS = 1024


class SimilarityOptions(ModelOptions):
    against: Against = "sources"
    """What the output is compared with."""


@cache
def _sentence_settings(checkpoint: Checkpoint) -> tuple[bool, int | None]:
    """Whether a sentence-transformers model pools by its first token, and the length that it was trained for."""
    modules, pooling, general = (
        json.loads(path.read_text() if (path := checkpoint.file(name)) else "{}")
        for name in ("modules.json", "1_Pooling/config.json", "sentence_bert_config.json")
    )
    modes = {key for key, used in pooling.items() if key.startswith("pooling_mode_") and used}
    steps = {module["type"].rpartition(".")[2] for module in modules}
    if len(modes) > 1 or modes - {"pooling_mode_mean_tokens", "pooling_mode_cls_token"} or "Dense" in steps:
        raise InputError(f"The model {checkpoint.name!r} pools in another way than by the mean or the first token.")
    return "pooling_mode_cls_token" in modes, general.get("max_seq_length")


def pools_by_first_token(checkpoint: Checkpoint) -> bool:
    return _sentence_settings(checkpoint)[0]


def _cosines(vectors: dict[str, Any], outputs: Sequence[str], targets: Sequence[str]) -> Any:
    """An empty text keeps nothing, whatever vector the model gives it."""
    from torch import cosine_similarity, stack

    cosines = cosine_similarity(stack([vectors[text] for text in outputs]), stack([vectors[text] for text in targets]))
    return np.where([bool(output.strip()) for output in outputs], cosines.double().numpy(), 0)


def sentence_similarity(checkpoint: Checkpoint, outputs: list[str], targets: list[str]) -> Compared:
    from metrics.neural.runtime.encoders import Encoder
    from metrics.neural.runtime.loading import warm

    encoder, (by_first, longest) = warm(Encoder, checkpoint), _sentence_settings(checkpoint)
    texts = list(dict.fromkeys([*outputs, *targets]))
    encoded = encoder.encode([text.strip() for text in texts], longest=longest)
    vectors = encoder.states(encoded, lambda states: states[0].clone() if by_first else states.mean(0))
    cut = {text for text, tokens in zip(texts, encoded, strict=True) if tokens.truncated}
    truncated = [a in cut or b in cut for a, b in zip(outputs, targets, strict=True)]
    return Compared(_cosines(dict(zip(texts, vectors, strict=True)), outputs, targets), truncated)


class Usim(ComparingMetric[SimilarityOptions]):
    """The cosine of the two texts' sentence embeddings."""

    name = "usim"
    title = "USIM"
    options_type = SimilarityOptions
    needs = "sources"
    default_models = {"model": SENTENCE_MODELS}

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        return sentence_similarity(self.checkpoint, outputs, targets)


class Wsim(Usim):
    """The cosine of the two texts' mean static embeddings. A model's input table stands in for Wieting's SIM."""

    name = "wsim"
    title = "WSIM"
    default_models = {"model": ("sentence-transformers/all-MiniLM-L6-v2", _MULTILINGUAL)}

    def embeddings(self, texts: Sequence[str]) -> dict[str, Any]:
        """[token, width] for each text."""
        from metrics.neural.runtime.encoders import Encoder
        from metrics.neural.runtime.loading import warm

        encoder, distinct = warm(Encoder, self.checkpoint), list(set(texts))
        table, rows = encoder.model.get_input_embeddings().weight, encoder.tokenizer(distinct, add_special_tokens=False)
        return {text: table[ids].cpu().double() for text, ids in zip(distinct, rows["input_ids"], strict=True)}

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        vectors = {text: rows.sum(0) for text, rows in self.embeddings([*outputs, *targets]).items()}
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

        rows = {text: normalize(rows) for text, rows in self.embeddings([*outputs, *targets]).items()}
        distances, truncated = np.ones(len(outputs)), []
        for index, (output, target) in enumerate(zip(outputs, targets, strict=True)):
            truncated.append(max(len(rows[output]), len(rows[target])) > _MOST_MOVED_TOKENS)
            costs = (1 - rows[output][:_MOST_MOVED_TOKENS] @ rows[target][:_MOST_MOVED_TOKENS].T).clamp(min=0).numpy()
            # An empty text is as far as an unrelated one.
            if costs.size:
                distances[index] = emd2([], [], costs, numItermax=10**8)
        return Compared(distances, truncated)
