"""A judge that rates each output by itself."""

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
        prompts = []
        for index in indices:
            context = self.context_of(batch, batch.item_of(index))
            prompts.append(rating_prompt(self.rubric, context, batch.outputs[index], reasoning=self.reasoning))
        highest = len(self.rubric.anchors)
        judgments = self.judge(batch, indices, prompts, lambda reply: read_score(reply, highest))
        for index, judgment in zip(indices, judgments, strict=True):
            batch.remarks[self].explanations[index] = judgment.reply
        return self.as_statistics(batch, indices, [judgment.value for judgment in judgments])
