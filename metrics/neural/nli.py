"""Consistency with the source, by natural language inference on sentences, after SummaC (Laban et al. 2022).

Such models are trained on single sentences, and say little of a whole article. SummaC tries every pair of sentences;
here each sentence of the output meets only the source sentences that share the most words with it.
"""

from itertools import pairwise

import numpy as np

from metrics.neural.base import Compared, ComparingMetric, DefaultModels, ModelName, ModelOptions
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of
from metrics.overlap.sentences import sentence_starts
from metrics.overlap.words import words

_EVIDENCE_SENTENCES = 3
_PREMISES_PER_CLAIM = 2


class NliOptions(ModelOptions):
    """The inference model, and how to read it."""

    label: ModelName = "entailment"
    """The label that the model gives where the premise entails the claim."""


def _sentences(text: str) -> dict[str, set[str]]:
    """Each sentence with its words."""
    tokens = words([text])
    first_words, _ = sentence_starts(tokens, by_punctuation=True)
    # The positions are in the text as it was normalised.
    normalised = tokens.codes.tobytes().decode("utf-32-le", "surrogatepass")
    cuts = [0, *tokens.starts[first_words[1:-1]].tolist(), len(normalised)]
    sentences = {}
    for sentence, (first, last) in enumerate(pairwise(first_words)):
        spelled = normalised[cuts[sentence] : cuts[sentence + 1]].strip()
        sentences[spelled] = {tokens.vocabulary[word] for word in tokens.ids[first:last]}
    return sentences


def _premises(claim: set[str], source: dict[str, set[str]]) -> list[str]:
    """The closest sentence; and, since a claim may join several, the closest few in their order."""
    closest = sorted(source, key=lambda sentence: -len(claim & source[sentence]))[:_EVIDENCE_SENTENCES]
    return [" ".join(closest[:1]), " ".join(sentence for sentence in source if sentence in closest)]


class Nli(ComparingMetric[NliOptions]):
    """The probability that the source entails a sentence of the output, averaged over its sentences."""

    name = "nli"
    title = "NLI consistency"
    options_type = NliOptions
    needs = "sources"
    default_models = {"model": DefaultModels("cross-encoder/nli-deberta-v3-small")}

    def scores_differently(self, checkpoint: Checkpoint) -> bool:
        # Version 1 took the labels of any model to exclude each other.
        multi_label = config_of(checkpoint).get("problem_type") == "multi_label_classification"
        return multi_label or super().scores_differently(checkpoint)

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        from metrics.neural.runtime.encoders import Classifier, label_log_probabilities
        from metrics.neural.runtime.loading import load_cached

        model = load_cached(Classifier, self.checkpoint)
        sources = {target: _sentences(target) for target in set(targets)}
        premises = []
        claims = []
        output_of_claim = []
        for index, (output, target) in enumerate(zip(outputs, targets, strict=True)):
            for claim, claim_words in _sentences(output).items():
                premises += _premises(claim_words, sources[target])
                claims += [claim] * _PREMISES_PER_CLAIM
                output_of_claim.append(index)

        pairs = model.encode(premises, claims)
        label = model.label_index(self.options.label)
        entailment = label_log_probabilities(model.logits(pairs), self.checkpoint)[:, label].exp().numpy()
        # A claim counts by the premise that supports it best.
        support = entailment.reshape(-1, _PREMISES_PER_CLAIM).max(axis=1)
        truncated = np.reshape([pair.truncated for pair in pairs], (-1, _PREMISES_PER_CLAIM)).any(axis=1)

        owners = np.array(output_of_claim, int)
        totals = np.bincount(owners, weights=support, minlength=len(outputs))
        counts = np.bincount(owners, minlength=len(outputs))
        truncated_claims = np.bincount(owners, weights=truncated, minlength=len(outputs))
        # An output with no sentence scores 0.
        return Compared(totals / np.maximum(counts, 1), (truncated_claims > 0).tolist())
