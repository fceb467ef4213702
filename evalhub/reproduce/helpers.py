"""The helper models of the tables. Each is trained when it is first needed, and kept."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from evalhub.common.console import progress_display, say
from evalhub.reproduce import data
from evalhub.training.files import train
from generators.tasks import CHAT_MODEL
from generators.time_control.options import KINDS

_BASE = "google/flan-t5-small"
SENTENCE_BERT = "sentence-transformers/all-MiniLM-L6-v2"
_STORIES = {"decoder_learning_rate": 1e-4}
_CLASSES = {"split_at": 0, "class_names": "informal,formal"}


class Helper(NamedTuple):
    kind: str
    rows: Callable[[Path], list[data.Row]]
    settings: dict[str, Any]


def _rated(share: str) -> Callable[[Path], list[data.Row]]:
    return lambda folder: data.rated_sentences(folder, share)


HELPERS = {
    "paraphraser": Helper("paraphraser", data.paraphrases, {"model": _BASE, "most_overlap": 0.85}),
    "formal-writer": Helper(
        "inverse-paraphraser",
        _rated("guides"),
        _CLASSES | {"model": _BASE, "paraphraser": "@paraphraser", "label": "formal", "split_at": 0.3},
    ),
    "formality-guide": Helper("classifier", _rated("guides"), _CLASSES | {"vocabulary": _BASE, "held_out": 0.05}),
    "chat-guide": Helper(
        "classifier", _rated("guides"), _CLASSES | {"vocabulary": CHAT_MODEL, "held_out": 0.05, "epochs": 2}
    ),
    "formality-discriminator": Helper("discriminator", _rated("guides"), _CLASSES | {"vocabulary": _BASE}),
    "formality-judge": Helper(
        "classifier",
        _rated("judge"),
        _CLASSES | {"model": "distilbert/distilroberta-base", "learning_rate": 5e-5, "epochs": 2, "held_out": 0.05},
    ),
    "story-reverse-lm": Helper("reverse-lm", data.stories, {}),
    **{f"city-{kind}": Helper(kind, data.documents(data.CITIES), {}) for kind in ("time-control", "document-lm")},
    "city-latents-alone": Helper("time-control", data.documents(data.CITIES), {"headings": 0}),
    "city-judge": Helper("time-control", data.documents(data.CITIES), {"model": SENTENCE_BERT, "decoder": False}),
    **{f"story-{kind}": Helper(kind, data.documents("stories"), _STORIES) for kind in KINDS},
}


def trained(name: str, helper: Helper, data_folder: Path, folder: Path) -> str:
    if not (out := folder / name).exists():
        own = with_helpers(helper.settings, data_folder, folder)
        file = data.written(helper.rows(data_folder), folder / f"{name}.jsonl")
        say(f"Training {name}")
        with progress_display() as show:
            say(f"{name}, held out: {train(helper.kind, file, out, own, show)['held_out']}")
        file.unlink()
    return str(out)


def with_helpers(settings: dict[str, Any], data_folder: Path, folder: Path) -> dict[str, Any]:
    """The settings, with a helper's folder in place of each @name."""
    return {
        key: trained(value[1:], HELPERS[value[1:]], data_folder, folder) if str(value).startswith("@") else value
        for key, value in settings.items()
    }
