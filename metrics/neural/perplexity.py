"""How surprising a language model finds an output."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from metrics.arrays import Floats
from metrics.base import Need
from metrics.batch import Batch
from metrics.neural.base import DefaultModels, ModelMetric, ModelOptions, ModelOptionsT

if TYPE_CHECKING:
    from metrics.neural.runtime.causal import LanguageModel


class LanguageModelMetric(ModelMetric[ModelOptionsT]):
    """A metric that reads the probabilities of a left-to-right language model."""

    default_models = {"model": DefaultModels("openai-community/gpt2")}

    @property
    def language_model(self) -> "LanguageModel":
        """The model, loaded on first use."""
        from metrics.neural.runtime.causal import LanguageModel
        from metrics.neural.runtime.loading import load_cached

        return load_cached(LanguageModel, self.checkpoint)


def fitted(context: list[int], text: list[int], room: int) -> tuple[list[int], list[int]]:
    """The end of a context and the start of the text after it. Each keeps at least half the room if it needs it."""
    text = text[: max(room - len(context), room // 2)]
    return context[max(len(context) + len(text) - room, 0) :], text


class Perplexity(LanguageModelMetric[ModelOptions]):
    """The exponential of the mean negative log-likelihood of all the outputs' tokens. Dull text does well on it."""

    name = "perplexity"
    title = "Perplexity"
    needs: Need = None
    higher_is_better = False
    decimals = 2
    given_source: ClassVar[bool] = False

    def statistics(self, batch: Batch) -> Floats:
        """[run, item, (negative log-likelihood, tokens)]."""
        model = self.language_model
        indices = self.outputs_to_score(batch)
        contexts = [model.ids(source.strip() + "\n") if self.given_source else [] for source in batch.sources]
        pairs = []
        truncated = []
        for index in indices:
            whole_context = contexts[batch.item_of(index)]
            whole_text = model.ids(batch.outputs[index].strip())
            # One position goes to the token that starts a sequence.
            context, text = fitted(whole_context, whole_text, model.longest - 1)
            pairs.append((context, text))
            truncated.append(context != whole_context or text != whole_text)
            if not text:
                batch.remarks[self].flags["empty"].add(index)
        log_likelihoods = model.log_likelihoods(pairs)
        rows = [(-total, len(text)) for total, (_, text) in zip(log_likelihoods, pairs, strict=True)]
        return self.as_statistics(batch, indices, rows, truncated, width=2)

    def item_values(self, statistics: Floats) -> Floats:
        negative_log_likelihood = statistics[..., 0]
        tokens = statistics[..., 1]
        return np.exp(negative_log_likelihood / np.where(tokens > 0, tokens, np.nan))


class PerplexityGivenSource(Perplexity):
    """The outputs' perplexity after their source and a line break."""

    name = "perplexity_given_source"
    title = "Perplexity given source"
    needs = "sources"
    given_source = True
