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

    from generators.runtime.writer import Writer


class ClassifierOptions(ConstraintOptions):
    model: ModelName = ""
    """A classifier. For gradients it must read the generator's tokens, as RoBERTa reads GPT-2's."""
    label: str = ""
    """The class that the output should have."""
    threshold: float | None = round(math.log(2), 4)
    """On -ln p(label). The default asks for even odds."""
    raw_logit: bool = False
    """Mix and Match weighs the label's logit in place of its log-probability."""


class Classifier(Constraint[ClassifierOptions]):
    """The negative log-probability of a label."""

    options_type = ClassifierOptions
    costly = True

    def check(self, generator: Generator[Any]) -> None:
        option, found = f"{self.name}.model", self.checkpoints.get("model")
        settings = {"vocabulary": generator.options.model} if generator.differentiates else {}
        command = helpers.train_command("classifier", **settings)
        if found is None:
            raise helpers.refusal(f"The constraint {self.name} needs a model.", option, command)
        config = config_of(found)
        if not any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ()):
            raise helpers.refusal(f"The model {found.name!r} is no classifier.", option, command)
        if len(config.get("id2label", "01")) < 2:
            problem = f"The model {found.name!r} gives a number, and a constraint needs classes."
            raise helpers.refusal(problem, option, f"{command} --set split_at=NUMBER")
        if generator.differentiates:
            # Padding and soft inputs are right only where the first token's state is what is classified.
            if "bert" not in config["model_type"] and config["model_type"] not in ("mpnet", "electra"):
                raise helpers.refusal(f"The model {found.name!r} is no encoder like BERT.", option, command)
            helpers.require_tokens(found, generator.checkpoints["model"], option, command, ids=False)
        self._label = helpers.label_index(found, self.options.label, f"{self.name}.label")

    def _logits(self, texts: Sequence[str]) -> "Tensor":
        from metrics.neural.runtime import encoders, loading

        model, ours = (
            loading.warm(encoders.Classifier, self.checkpoints["model"]),
            kind_of(self.checkpoints["model"]),
        )
        return model.logits(model.encode([normal_spacing(text) for text in texts] if ours else texts))

    def _label_losses(self, logits: "Tensor") -> "Tensor":
        from metrics.neural.runtime.encoders import label_log_probabilities

        return -label_log_probabilities(logits, self.checkpoints["model"])[:, self._label]

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        return self._label_losses(self._logits(texts)).numpy()

    def energies(self, problem: Problem, texts: Sequence[str]) -> Floats:
        return -self._logits(texts)[:, self._label].numpy() if self.options.raw_logit else self.losses(problem, texts)

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        from generators.runtime.guides import guide_for

        guide = guide_for(writer, self.checkpoints["model"], classifies=True)
        return lambda draft: self._label_losses(guide.read(draft.sequences(guide.table))[0].logits.float())
