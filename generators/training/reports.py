"""What a training reports. A report is stored as JSON in the config.json of the model's folder."""

from typing import Any, TypedDict

from metrics.neural.checkpoints import Checkpoint

# Figures by name, such as "accuracy" or "perplexity". The first chooses the best epoch. None is undefined.
Quality = dict[str, float | None]
# By name, the step and the value of each point.
Curves = dict[str, list[list[float]]]


class FitReport(TypedDict):
    """What the shared training loop measures."""

    # The best epoch's quality on the examples that nothing else has used.
    held_out: Quality
    # The quality after each epoch.
    validation: list[Quality]
    # How many examples each split has.
    examples: dict[str, int]
    # The options of this kind of training, less those that may be paths.
    options: dict[str, Any]


class HelperReport(FitReport):
    """The report of a classifier, a discriminator, a reverse model or a paraphraser."""

    kind: str
    # The "name@revision" of the model that it started from.
    base: str


def helper_report(kind: str, base: Checkpoint, fit: FitReport) -> HelperReport:
    """The loop's figures, with what was trained from what."""
    return {"kind": kind, "base": f"{base.name}@{base.revision}", **fit}
