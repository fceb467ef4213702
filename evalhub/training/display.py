"""Trained models and trajectories, arranged for their pages."""

from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from evalhub.common.plots import Plot
from evalhub.training.kinds.base import Figure, Use, figures_of
from evalhub.training.models import Training
from evalhub.training.plots import alignment_plot, document_plots, is_outside
from evalhub.training.trainings import uses_of
from generators.time_control.trajectories import Trajectories


class ShownUse(NamedTuple):
    """A metric or generator, its settings for a model, and the address of its form."""

    role: str
    name: str
    settings: dict[str, str]
    address: str


@dataclass(frozen=True)
class ShownModel:
    """A finished training."""

    held_out: list[Figure]
    # The figures on the validation examples, after each epoch.
    epochs: list[list[Figure]]
    # By option, the name and revision of each model that it started from.
    bases: dict[str, str]
    uses: list[ShownUse]


def shown_model(training: Training) -> ShownModel:
    """For a training that has its report."""
    report = training.finished_report
    return ShownModel(
        held_out=training.training_kind.figures(report),
        epochs=[figures_of(quality) for quality in report.get("validation", [])],
        bases=report["models"] if "models" in report else {"Based on": report["base"]},
        uses=[_shown_use(training, use) for use in uses_of(training)],
    )


def _shown_use(training: Training, use: Use) -> ShownUse:
    settings = use.settings_for(training.name)
    if use.role == "metric":
        page = reverse("add-column", args=[training.benchmark.name, use.name])
        query = settings
    else:
        page = reverse("new-run", args=[training.benchmark.name])
        query = {"generator": use.name} | settings
    return ShownUse(use.role, use.name, settings, f"{page}?{urlencode(query)}")


class ShownSentence(NamedTuple):
    """A sentence, and whether it lies outside the band in either view."""

    text: str
    is_outside: bool


class ShownDocument(NamedTuple):
    """A document beside its two plots."""

    coherence: float
    plots: list[Plot]
    sentences: list[ShownSentence]


class AlignedPair(NamedTuple):
    """A sentence of each document, with their numbers from 1."""

    first_number: int
    first: str
    second_number: int
    second: str


class ShownTrajectory(NamedTuple):
    """With one document, it has no pairs and no plot of their alignment."""

    documents: list[ShownDocument]
    pairs: list[AlignedPair]
    alignment: Plot | None


def shown_trajectory(result: Trajectories) -> ShownTrajectory:
    """For a trajectory whose job is done."""
    documents = [_shown_document(result, index) for index in range(len(result["documents"]))]
    if not result["alignment"]:
        return ShownTrajectory(documents, [], None)
    first, second = (document["sentences"] for document in result["documents"])
    pairs = [AlignedPair(a + 1, first[a], b + 1, second[b]) for a, b in result["alignment"]]
    return ShownTrajectory(documents, pairs, alignment_plot(result))


def _shown_document(result: Trajectories, index: int) -> ShownDocument:
    document = result["documents"][index]
    sentences = []
    for position, text in enumerate(document["sentences"]):
        outside = any(is_outside(view, position) for view in document["views"].values())
        sentences.append(ShownSentence(text, outside))
    return ShownDocument(document["coherence"], document_plots(result, index), sentences)
