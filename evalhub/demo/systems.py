"""The demo's four systems, which differ enough to give a leaderboard and raters something to tell apart."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

from evalhub.demo.rewriter import formalise

ITEMS = Path(__file__).with_name("items.jsonl")
MODEL_WRITTEN = Path(__file__).with_name("model_written.jsonl")
SHUFFLE_REACH = 3


@dataclass(frozen=True)
class DemoSystem:
    name: str
    description: str
    outputs: list[str]


def demo_systems(sources: list[str], *, seed: int = 0) -> list[DemoSystem]:
    """Each system's outputs for the given sources, which are any of the demo's, in any order."""
    rewritten = [formalise(source) for source in sources]
    return [
        DemoSystem("copy-input", "The source, unchanged: the baseline that any rewriter should beat.", list(sources)),
        DemoSystem(
            "rule-based",
            "Rules that expand contractions, replace common slang, and correct capitals and punctuation.",
            rewritten,
        ),
        DemoSystem(
            "rule-based-shuffled",
            "A deliberately damaged control: the rule-based output with nearby words shuffled.",
            [_shuffle_locally(text, seed) for text in rewritten],
        ),
        DemoSystem(
            "model-written",
            "Stored rewrites by a language model. The same model wrote the references, which flatters this system's "
            "overlap scores.",
            _model_written(sources),
        ),
    ]


def _shuffle_locally(text: str, seed: int) -> str:
    """Move each word by at most SHUFFLE_REACH places. Seeding by the text makes it independent of the other items."""
    generator = random.Random(f"{seed} {text}")
    jittered = [(place + generator.uniform(0, SHUFFLE_REACH + 1), word) for place, word in enumerate(text.split())]
    return " ".join(word for _, word in sorted(jittered))


def _model_written(sources: list[str]) -> list[str]:
    outputs = _field_by_id(MODEL_WRITTEN, "output")
    by_source = {source: outputs[item] for item, source in _field_by_id(ITEMS, "source").items()}
    for source in sources:
        if source not in by_source:
            raise ValueError(f"There is no model-written rewrite of {source!r}: it is not one of the demo's sources.")
    return [by_source[source] for source in sources]


def _field_by_id(path: Path, field: str) -> dict[str, str]:
    with path.open(encoding="utf-8") as lines:
        return {row["id"]: row[field] for row in map(json.loads, lines)}
