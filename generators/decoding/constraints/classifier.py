"""An attribute of the output, such as formality or sentiment, as a classifier sees it."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from generators import helpers
from generators.base import Constraint, ConstraintOptions, Generator, SoftLoss
from generators.tasks import Problem
from metrics.arrays import Floats
from metrics.neural.base import ModelName
from metrics.neural.spacing import normal_spacing
from metrics.neural.trained import config_of, kind_of

if TYPE_CHECKING:
    from torch import Tensor

    from generators.runtime.drafts import Draft
    from generators.runtime.writer import Writer

# Model types that classify the first token's state as BERT does, though their names do not say so.
_LIKE_BERT = ("mpnet", "electra")


class ClassifierOptions(ConstraintOptions):
    """The options of the constraint `classifier`."""

    model: ModelName = ""
    """The classifier to use. For gradients it must read the generator's tokens, as RoBERTa reads GPT-2's."""
    label: str = ""
    """The class that the output should have."""
    threshold: float | None = round(math.log(2), 4)
    """The constraint is met where -ln p(label) is at most this. The default asks for even odds."""
    raw_logit: bool = False
    """Mix and Match weighs the label's logit in place of its log-probability."""


class Classifier(Constraint[ClassifierOptions]):
    """The negative log-probability of a label."""

    options_type = ClassifierOptions
    costly = True

    def check(self, generator: Generator[Any]) -> None:
        option = f"{self.name}.model"
        settings = {"vocabulary": generator.options.model} if generator.differentiates else {}
        command = helpers.train_command("classifier", **settings)
        found = self.checkpoints.get("model")
        if found is None:
            raise helpers.refusal(f"The constraint {self.name} needs a model.", option, command)
        config = config_of(found)
        if not any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ()):
            raise helpers.refusal(f"The model {found.name!r} is no classifier.", option, command)
        # A model that lists no labels has two.
        if "id2label" in config and len(config["id2label"]) < 2:
            reason = f"The model {found.name!r} gives a number, and a constraint needs classes."
            raise helpers.refusal(reason, option, f"{command} --set split_at=NUMBER")
        if generator.differentiates:
            # Padding and soft inputs are right only where the first token's state is what is classified.
            if "bert" not in config["model_type"] and config["model_type"] not in _LIKE_BERT:
                raise helpers.refusal(f"The model {found.name!r} is no encoder like BERT.", option, command)
            helpers.require_tokens(found, generator.checkpoints["model"], option, command, same_ids=False)
        self._label = helpers.label_index(found, self.options.label, f"{self.name}.label")

    def _logits(self, texts: Sequence[str]) -> "Tensor":
        from metrics.neural.runtime import encoders, loading

        checkpoint = self.checkpoints["model"]
        model = loading.load_cached(encoders.Classifier, checkpoint)
        # One of our own classifiers learned from texts with normal spacing.
        if kind_of(checkpoint):
            texts = [normal_spacing(text) for text in texts]
        return model.logits(model.encode(texts))

    def _label_losses(self, logits: "Tensor") -> "Tensor":
        from metrics.neural.runtime.encoders import label_log_probabilities

        return -label_log_probabilities(logits, self.checkpoints["model"])[:, self._label]

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        return self._label_losses(self._logits(texts)).numpy()

    def energies(self, problem: Problem, texts: Sequence[str]) -> Floats:
        if self.options.raw_logit:
            return -self._logits(texts)[:, self._label].numpy()
        return self.losses(problem, texts)

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        from generators.runtime.guides import guide_for

        guide = guide_for(writer, self.checkpoints["model"], classifies=True)

        def loss(draft: "Draft") -> "Tensor":
            output, _ = guide.read(draft.sequences(guide.table))
            return self._label_losses(output.logits.float())

        return loss
