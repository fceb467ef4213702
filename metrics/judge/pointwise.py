from functools import partial

from metrics.arrays import Floats
from metrics.batch import Batch
from metrics.judge.base import JudgeMetric, JudgeOptions
from metrics.judge.prompts import rating_prompt
from metrics.judge.replies import read_score


class Judge(JudgeMetric[JudgeOptions]):
    """A language model's rating on a rubric's scale, weighted by the scores' probabilities where it gives them."""

    name = "judge"
    title = "Judge"
    options_type = JudgeOptions

    def statistics(self, batch: Batch) -> Floats:
        indices = self.outputs_to_score(batch)
        prompts = [
            rating_prompt(self.rubric, self.context_of(batch, index), batch.outputs[index], self.reasoning)
            for index in indices
        ]
        verdicts = self.verdicts(batch, indices, prompts, partial(read_score, highest=len(self.rubric.anchors)))
        batch.remarks[self].explanations.update(zip(indices, (text for _, text in verdicts), strict=True))
        return self.arranged(batch, indices, [value for value, _ in verdicts], [False] * len(indices))
