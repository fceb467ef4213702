"""The helper models of the tables. Each is trained when it is first needed, and kept."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from evalhub.common.console import progress_display, say
from evalhub.reproduce import data
from evalhub.training.files import train
from generators.recipe import Settings
from generators.tasks import CHAT_MODEL

SENTENCE_BERT = "sentence-transformers/all-MiniLM-L6-v2"
_FLAN_T5 = "google/flan-t5-small"
_STORY_SETTINGS = {"decoder_learning_rate": 1e-4}
_FORMALITY_CLASSES = {"split_at": 0, "class_names": "informal,formal"}


class Helper(NamedTuple):
    """How a model is trained. In its settings, @name is another helper."""

    kind: str
    # From the data folder.
    rows: Callable[[Path], list[data.Row]]
    settings: Settings


def _rated(split: data.Split) -> Callable[[Path], list[data.Row]]:
    return lambda folder: data.rated_sentences(folder, split)


HELPERS = {
    "paraphraser": Helper("paraphraser", data.paraphrases, {"model": _FLAN_T5, "most_overlap": 0.85}),
    "formal-writer": Helper(
        "inverse-paraphraser",
        _rated("guides"),
        _FORMALITY_CLASSES | {"model": _FLAN_T5, "paraphraser": "@paraphraser", "label": "formal", "split_at": 0.3},
    ),
    "formality-guide": Helper(
        "classifier", _rated("guides"), _FORMALITY_CLASSES | {"vocabulary": _FLAN_T5, "held_out": 0.05}
    ),
    "chat-guide": Helper(
        "classifier", _rated("guides"), _FORMALITY_CLASSES | {"vocabulary": CHAT_MODEL, "held_out": 0.05, "epochs": 2}
    ),
    "formality-discriminator": Helper("discriminator", _rated("guides"), _FORMALITY_CLASSES | {"vocabulary": _FLAN_T5}),
    "formality-judge": Helper(
        "classifier",
        _rated("judge"),
        _FORMALITY_CLASSES
        | {"model": "distilbert/distilroberta-base", "learning_rate": 5e-5, "epochs": 2, "held_out": 0.05},
    ),
    "story-reverse-lm": Helper("reverse-lm", data.stories, {}),
    "city-time-control": Helper("time-control", data.documents(data.CITIES), {}),
    "city-document-lm": Helper("document-lm", data.documents(data.CITIES), {}),
    "city-latents-alone": Helper("time-control", data.documents(data.CITIES), {"headings": 0}),
    "city-judge": Helper("time-control", data.documents(data.CITIES), {"model": SENTENCE_BERT, "decoder": False}),
    "story-time-control": Helper("time-control", data.documents("stories"), _STORY_SETTINGS),
    "story-document-lm": Helper("document-lm", data.documents("stories"), _STORY_SETTINGS),
    "story-ilm": Helper("ilm", data.documents("stories"), _STORY_SETTINGS),
}


def trained(name: str, helper: Helper, data_folder: Path, folder: Path) -> str:
    """The model's folder, under `folder`. It is trained unless it is there."""
    out = folder / name
    if out.exists():
        return str(out)
    settings = with_helpers(helper.settings, data_folder, folder)
    file = folder / f"{name}.jsonl"
    data.write(helper.rows(data_folder), file)
    say(f"Training {name}")
    with progress_display() as show:
        report = train(helper.kind, file, out, settings, show)
    say(f"{name}, held out: {report['held_out']}")
    file.unlink()
    return str(out)


def with_helpers(settings: Settings, data_folder: Path, folder: Path) -> Settings:
    """The settings, with a helper's folder in place of each @name."""
    resolved = dict(settings)
    for option, value in settings.items():
        if isinstance(value, str) and value.startswith("@"):
            name = value.removeprefix("@")
            resolved[option] = trained(name, HELPERS[name], data_folder, folder)
    return resolved
