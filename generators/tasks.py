"""Tasks: how an item becomes a problem, and the settings that suit it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from generators.texts import content_words
from metrics.errors import InputError
from metrics.neural.spacing import normal_spacing
from metrics.rubrics import context_text

GPT2, CHAT_MODEL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-360M-Instruct"
_FORMALITY_PROMPT = (
    "Rewrite this sentence in a formal, academic register. Keep its key words. Reply with one sentence.\n\n{source}"
)
ABDUCTIVE_PROMPT = """Ending: Anna had to walk home in the rain.
Story: Anna drove to the market. Her car broke down on the way.

Ending: Now Tom plays in a band.
Story: Tom wanted to learn the guitar. He practiced every day for a year.

Ending: {right}
Story: {left}"""
_KEYWORD_PROMPT = """Words: bread, cut, knife
Sentence: A woman cuts a loaf of bread with a knife.

Words: beach, dog, run, wave
Sentence: Two dogs run along the beach as the waves roll in.

Words: {keywords}
Sentence:"""


@dataclass(frozen=True)
class Item:
    """An item without its references."""

    source: str = ""
    keywords: Sequence[str] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    """All that a generator and its constraints see of an item."""

    # The text to answer or rewrite.
    source: str = ""
    # The texts before and after the output.
    left: str = ""
    right: str = ""
    keywords: tuple[str, ...] = ()

    @property
    def parts(self) -> dict[str, str]:
        """As a prompt shows them."""
        return {"source": self.source, "left": self.left, "right": self.right, "keywords": ", ".join(self.keywords)}


@dataclass(frozen=True)
class Task:
    description: str
    # For each part of a problem, the fields that may hold it, in order.
    inputs: dict[str, tuple[str, ...]]
    # Each generator takes those that it has an option for.
    settings: dict[str, Any] = field(default_factory=dict)
    complete: Callable[[Problem], Problem] = lambda problem: problem
    # The part that `complete` adds.
    derives: str = ""
    # The source is rewritten a sentence at a time, and each result joins the left context.
    by_sentence: bool = False

    def pose(self, item: Item) -> Problem:
        parts: dict[str, Any] = {}
        for part, names in self.inputs.items():
            found = (_keywords(item) if part == "keywords" else _joined(item, name) for name in names)
            if not (value := next(filter(None, found), None)):
                wanted = " or ".join(name.replace("+", " and ") for name in names)
                raise InputError(f"The task needs a text in {wanted}.")
            parts[part] = value
        return self.complete(Problem(**parts))


def _keywords(item: Item) -> tuple[str, ...]:
    return tuple(word.strip() for word in item.keywords if word.strip())


def _joined(item: Item, names: str) -> str:
    texts = [context_text(name, item.source, item.fields) for name in names.split("+")]
    return " ".join(texts) if all(texts) else ""


def _untokenised(problem: Problem) -> Problem:
    return replace(problem, source=normal_spacing(problem.source))


def _with_new_words(problem: Problem) -> Problem:
    old = {word.lower() for word in content_words(problem.left)}
    return replace(problem, keywords=tuple(word for word in content_words(problem.right) if word.lower() not in old))


_REWRITING = {"model": CHAT_MODEL, "stop": "line", "max_tokens": 50, "constraints": "classifier,usim"}
_STORY = {"model": GPT2, "prompt": "{left}", "stop": "sentence", "max_tokens": 30}
_CONTINUING = {"model": GPT2, "prompt": "{left}", "stop": "line", "max_tokens": 40}
_PREFIX: dict[str, tuple[str, ...]] = {"left": ("prefix", "left", "source")}
TASKS = {
    "plain": Task("The source is the prompt.", {"source": ("source",)}),
    "formality": Task(
        "Rewrite the source formally, keeping its meaning.",
        {"source": ("source",)},
        _REWRITING | {"prompt": _FORMALITY_PROMPT, "classifier.label": "formal", "usim.threshold": 0.17},
        _untokenised,
    ),
    "style": Task(
        "Rewrite the source in the style of a classifier's label, keeping its meaning.",
        {"source": ("source",)},
        _REWRITING | {"prompt": "Say this in other words, and reply with those alone.\n\n{source}"},
        _untokenised,
    ),
    "abductive": Task(
        "Write the sentence between two observations.",
        {"left": ("obs1", "left", "source"), "right": ("obs2", "right")},
        _STORY | {"constraints": "future,keywords", "keywords.threshold": None, "keywords.rank": 0.5},
        _with_new_words,
        derives="keywords",
    ),
    "counterfactual": Task(
        "Change a story's ending as little as a new beginning requires.",
        {"left": ("premise+counterfactual", "left"), "source": ("original_ending", "source")},
        _STORY | {"constraints": "overlap"},
        by_sentence=True,
    ),
    "keywords": Task(
        "Write a sentence that uses the keywords.",
        {"keywords": ("keywords",)},
        _STORY | {"prompt": _KEYWORD_PROMPT, "constraints": "keywords"},
        lambda problem: replace(problem, right=" ".join(problem.keywords)),
        derives="right",
    ),
    "topic": Task("Continue a prefix on a topic.", _PREFIX, _CONTINUING | {"constraints": "topic"}),
    "sentiment": Task(
        "Continue a prefix with a sentiment.",
        _PREFIX,
        _CONTINUING | {"constraints": "classifier", "classifier.label": "positive"},
    ),
    "document": Task("Write a whole document, from nothing.", {}, {"prompt": ""}),
    "continuation": Task("Write the rest of a document.", _PREFIX, {"prompt": "{left}"}),
    "infilling": Task(
        "Write what is missing between two parts of a document.",
        {"left": ("left", "source"), "right": ("right",)},
        {"prompt": "{left}", "stop": "sentence"},
    ),
}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"There is no generation task {name!r}. The tasks are {', '.join(TASKS)}.")
    return TASKS[name]


def task_for(item: Item) -> str:
    """The task whose own fields the item has."""
    for name, marker in (("abductive", "obs2"), ("counterfactual", "counterfactual"), ("infilling", "right")):
        if marker in item.fields:
            return name
    if not (item.source.strip() or item.keywords or item.fields):
        return "document"
    return "keywords" if item.keywords and not item.source.strip() else "plain"
