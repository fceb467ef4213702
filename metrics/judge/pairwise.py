"""A judge that compares each output with a baseline's."""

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

# A win rate in percent.
_TIE = 50.0


class PairwiseOptions(JudgeOptions):
    """A judge's options, and what outputs are compared with."""

    baseline: ModelName = ""
    """The system whose first sample every output is compared with. If it is empty, the first reference is used."""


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
            self._baselines = outputs_of(self.options.baseline)
            digest = cache_key(list(self._baselines)).hex()[:8]
            self.pins["baseline"] = f"{self.options.baseline}@{digest}"
        else:
            self._baselines = [texts[0] if texts else None for texts in corpus.references]
        super().prepare(corpus, outputs_of)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"baseline": self.pins.get("baseline", self.options.baseline or "reference")}

    def scorable(self, batch: Batch) -> Flags:
        has_baseline = [text is not None for text in self._baselines[batch.span]]
        return super().scorable(batch) & batch.present_where(has_baseline)

    def statistics(self, batch: Batch) -> Floats:
        indices = self.outputs_to_score(batch)
        baselines = [text or "" for text in self._baselines[batch.span]]
        asked = []
        prompts = []
        for index in indices:
            item = batch.item_of(index)
            output, baseline = batch.outputs[index], baselines[item]
            # Equal texts tie, and asking would only measure the judge's taste for a position.
            if output.strip() == baseline.strip():
                continue
            context = self.context_of(batch, item)
            asked.append(index)
            prompts.append(comparing_prompt(self.rubric, context, output, baseline, reasoning=self.reasoning))
            prompts.append(comparing_prompt(self.rubric, context, baseline, output, reasoning=self.reasoning))
        judgments = self.judge(batch, np.repeat(asked, 2).tolist(), prompts, read_choice)

        win_rates = dict.fromkeys(indices, _TIE)
        remarks = batch.remarks[self]
        # Each value is the probability that A is the better.
        for index, as_a, as_b in zip(asked, judgments[::2], judgments[1::2], strict=True):
            win_rates[index] = 100 * (as_a.value + 1 - as_b.value) / 2
            remarks.explanations[index] = f"This output as A: {as_a.reply}\nThis output as B: {as_b.reply}"
            a_won_twice = as_a.value > 0.5 and as_b.value > 0.5
            b_won_twice = as_a.value < 0.5 and as_b.value < 0.5
            if a_won_twice or b_won_twice:
                remarks.flags["position-biased"].add(index)
        return self.as_statistics(batch, indices, list(win_rates.values()))
