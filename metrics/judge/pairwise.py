from collections.abc import Callable
from typing import Any

import numpy as np

from metrics.arrays import Flags, Floats
from metrics.batch import Batch, Run
from metrics.corpus import Corpus, CorpusFacts
from metrics.disk_cache import cache_key
from metrics.judge.base import JudgeMetric, JudgeOptions
from metrics.judge.prompts import comparing_prompt
from metrics.judge.replies import read_choice
from metrics.neural.base import ModelName


class PairwiseOptions(JudgeOptions):
    baseline: ModelName = ""
    """The system that every output is compared with, by its first sample. Empty: the first reference."""


class PairwiseJudge(JudgeMetric[PairwiseOptions]):
    """How often, in percent, a language model prefers an output to a baseline's, over both orders of the pair."""

    name = "judge_pairwise"
    title = "Pairwise judge"
    options_type = PairwiseOptions
    decimals = 2

    def __init__(self, options: PairwiseOptions, facts: CorpusFacts) -> None:
        super().__init__(options, facts)
        if not options.baseline:
            self.needs = "references"

    @property
    def reveals_references(self) -> bool:
        # The baseline may be a reference set that stands as a system, and the reasoning quotes it.
        return True

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        if self.options.baseline:
            self._rivals = outputs_of(self.options.baseline)
            self.pins["baseline"] = f"{self.options.baseline}@{cache_key(list(self._rivals)).hex()[:8]}"
        else:
            self._rivals = [texts[0] if texts else None for texts in corpus.references]
        super().prepare(corpus, outputs_of)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"baseline": self.pins.get("baseline", self.options.baseline or "reference")}

    def scorable(self, batch: Batch) -> Flags:
        return super().scorable(batch) & batch.present_where([rival is not None for rival in self._rivals[batch.span]])

    def statistics(self, batch: Batch) -> Floats:
        indices, rivals = self.outputs_to_score(batch), [rival or "" for rival in self._rivals[batch.span]]
        # Equal texts tie, and asking would only measure the judge's taste for a position.
        asked = [index for index in indices if batch.outputs[index].strip() != rivals[index % batch.items].strip()]
        prompts = []
        for index in asked:
            context, pair = self.context_of(batch, index), (batch.outputs[index], rivals[index % batch.items])
            prompts += [comparing_prompt(self.rubric, context, *order, self.reasoning) for order in (pair, pair[::-1])]
        verdicts = self.verdicts(batch, np.repeat(asked, 2).tolist(), prompts, read_choice)
        wins, remarks = dict.fromkeys(indices, 50.0), batch.remarks[self]
        for index, (first, said_first), (second, said_second) in zip(asked, verdicts[::2], verdicts[1::2], strict=True):
            wins[index] = 50 * (first + 1 - second)
            remarks.explanations[index] = f"This output as A: {said_first}\nThis output as B: {said_second}"
            # The same position won both times.
            if (first - 0.5) * (second - 0.5) > 0:
                remarks.flags["position-biased"].add(index)
        return self.arranged(batch, indices, list(wins.values()), [False] * len(indices))
