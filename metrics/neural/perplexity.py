"""How surprising a language model finds an output."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from metrics.arrays import Floats
from metrics.base import Need
from metrics.batch import Batch
from metrics.neural.base import ModelMetric, ModelOptions, ModelOptionsT

if TYPE_CHECKING:
    from metrics.neural.runtime.causal import LanguageModel


class LanguageModelMetric(ModelMetric[ModelOptionsT]):
    default_models = {"model": ("openai-community/gpt2", None)}

    @property
    def language_model(self) -> "LanguageModel":
        from metrics.neural.runtime.causal import LanguageModel
        from metrics.neural.runtime.loading import warm

        return warm(LanguageModel, self.checkpoint)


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
        model, indices = self.language_model, self.outputs_to_score(batch)
        contexts = [model.ids(source.strip() + "\n") if self.given_source else [] for source in batch.sources]
        whole = [(contexts[index % batch.items], model.ids(batch.outputs[index].strip())) for index in indices]
        pairs = [fitted(*pair, model.longest - 1) for pair in whole]
        batch.remarks[self].flags["empty"].update(
            index for index, (_, text) in zip(indices, pairs, strict=True) if not text
        )
        rows = [(-total, len(text)) for total, (_, text) in zip(model.log_likelihoods(pairs), pairs, strict=True)]
        return self.arranged(batch, indices, rows, [a != b for a, b in zip(whole, pairs, strict=True)], width=2)

    def item_values(self, statistics: Floats) -> Floats:
        return np.exp(statistics[..., 0] / np.where(statistics[..., 1] > 0, statistics[..., 1], np.nan))


class PerplexityGivenSource(Perplexity):
    """The outputs' perplexity after their source and a line break."""

    name = "perplexity_given_source"
    title = "Perplexity given source"
    needs = "sources"
    given_source = True
