"""Tasks: how an item becomes a problem, and the settings that suit it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from generators.texts import content_words
from metrics.errors import InputError
from metrics.neural.spacing import normal_spacing
from metrics.rubrics import context_text

GPT2 = "openai-community/gpt2"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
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
    """An item of a benchmark, without its references.

    Args:
        source: The text to answer, continue or rewrite.
        keywords: The words that the output should use.
        fields: Further texts that a task reads, such as `obs1` and `obs2`, or `left` and `right`.

    Example:
        >>> task_for(Item(keywords=["dog", "park"]))
        'keywords'
        >>> task_for(Item(fields={"obs1": "Ann drove off.", "obs2": "She walked home."}))
        'abductive'
    """

    source: str = ""
    keywords: Sequence[str] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    """All that a generator and its constraints see of an item. What the task does not give is empty.

    Attributes:
        source: The text to answer or rewrite.
        left: The text before the output.
        right: The text after the output.
        keywords: The words that the output should use.

    Example:
        >>> TASKS["abductive"].make_problem(Item(fields={"obs1": "Ann drove off.", "obs2": "Ann walked home."}))
        Problem(source='', left='Ann drove off.', right='Ann walked home.', keywords=('walked', 'home'))
    """

    source: str = ""
    left: str = ""
    right: str = ""
    keywords: tuple[str, ...] = ()

    @property
    def parts(self) -> dict[str, str]:
        """Its fields as a prompt shows them."""
        return {"source": self.source, "left": self.left, "right": self.right, "keywords": ", ".join(self.keywords)}


@dataclass(frozen=True)
class Task:
    """What is to be written: which of an item's fields a generator reads, and the settings that suit that."""

    description: str
    # For each field of a problem, the item's fields that may hold it, in order. "a+b" joins two of them.
    inputs: dict[str, tuple[str, ...]]
    # Each generator takes those that it has an option for.
    settings: dict[str, Any] = field(default_factory=dict)
    # The last step in making a problem.
    complete: Callable[[Problem], Problem] = lambda problem: problem
    # The field of the problem that `complete` adds.
    derives: str = ""
    # Whether the source is rewritten a sentence at a time, with each result joining the left context.
    by_sentence: bool = False

    def make_problem(self, item: Item) -> Problem:
        """Make the item's problem, or raise an `InputError` that names what the item lacks."""
        values: dict[str, Any] = {}
        for part, names in self.inputs.items():
            value = _keywords(item) if part == "keywords" else _first_text(item, names)
            if not value:
                wanted = " or ".join(name.replace("+", " and ") for name in names)
                raise InputError(f"The task needs a text in {wanted}.")
            values[part] = value
        return self.complete(Problem(**values))


def _keywords(item: Item) -> tuple[str, ...]:
    return tuple(word.strip() for word in item.keywords if word.strip())


def _first_text(item: Item, alternatives: Sequence[str]) -> str:
    for alternative in alternatives:
        texts = [context_text(name, item.source, item.fields) for name in alternative.split("+")]
        if all(texts):
            return " ".join(texts)
    return ""


def _detokenise_source(problem: Problem) -> Problem:
    return replace(problem, source=normal_spacing(problem.source))


def _new_words_as_keywords(problem: Problem) -> Problem:
    known = {word.lower() for word in content_words(problem.left)}
    new = tuple(word for word in content_words(problem.right) if word.lower() not in known)
    return replace(problem, keywords=new)


def _keywords_as_right_context(problem: Problem) -> Problem:
    return replace(problem, right=" ".join(problem.keywords))


_REWRITING = {"model": CHAT_MODEL, "stop": "line", "max_tokens": 50, "constraints": "classifier,usim"}
_STORY = {"model": GPT2, "prompt": "{left}", "stop": "sentence", "max_tokens": 30}
_CONTINUING = {"model": GPT2, "prompt": "{left}", "stop": "line", "max_tokens": 40}
_PREFIX: dict[str, tuple[str, ...]] = {"left": ("prefix", "left", "source")}
TASKS = {
    "plain": Task("The source is the prompt.", inputs={"source": ("source",)}),
    "formality": Task(
        "Rewrite the source formally, keeping its meaning.",
        inputs={"source": ("source",)},
        settings=_REWRITING | {"prompt": _FORMALITY_PROMPT, "classifier.label": "formal", "usim.threshold": 0.17},
        complete=_detokenise_source,
    ),
    "style": Task(
        "Rewrite the source in the style of a classifier's label, keeping its meaning.",
        inputs={"source": ("source",)},
        settings=_REWRITING | {"prompt": "Say this in other words, and reply with those alone.\n\n{source}"},
        complete=_detokenise_source,
    ),
    "abductive": Task(
        "Write the sentence between two observations.",
        inputs={"left": ("obs1", "left", "source"), "right": ("obs2", "right")},
        settings=_STORY | {"constraints": "future,keywords", "keywords.threshold": None, "keywords.rank": 0.5},
        complete=_new_words_as_keywords,
        derives="keywords",
    ),
    "counterfactual": Task(
        "Change a story's ending as little as a new beginning requires.",
        inputs={"left": ("premise+counterfactual", "left"), "source": ("original_ending", "source")},
        settings=_STORY | {"constraints": "overlap"},
        by_sentence=True,
    ),
    "keywords": Task(
        "Write a sentence that uses the keywords.",
        inputs={"keywords": ("keywords",)},
        settings=_STORY | {"prompt": _KEYWORD_PROMPT, "constraints": "keywords"},
        complete=_keywords_as_right_context,
        derives="right",
    ),
    "topic": Task("Continue a prefix on a topic.", inputs=_PREFIX, settings=_CONTINUING | {"constraints": "topic"}),
    "sentiment": Task(
        "Continue a prefix with a sentiment.",
        inputs=_PREFIX,
        settings=_CONTINUING | {"constraints": "classifier", "classifier.label": "positive"},
    ),
    "document": Task("Write a whole document, from nothing.", inputs={}, settings={"prompt": ""}),
    "continuation": Task("Write the rest of a document.", inputs=_PREFIX, settings={"prompt": "{left}"}),
    "infilling": Task(
        "Write what is missing between two parts of a document.",
        inputs={"left": ("left", "source"), "right": ("right",)},
        settings={"prompt": "{left}", "stop": "sentence"},
    ),
}
_TASK_BY_FIELD = {"obs2": "abductive", "counterfactual": "counterfactual", "right": "infilling"}


def find_task(name: str) -> Task:
    """The task of this name, or an `InputError` that lists the names."""
    if name not in TASKS:
        raise InputError(f"There is no generation task {name!r}. The tasks are {', '.join(TASKS)}.")
    return TASKS[name]


def task_for(item: Item) -> str:
    """The name of the task whose own fields the item has."""
    for field_name, task in _TASK_BY_FIELD.items():
        if field_name in item.fields:
            return task
    if item.source.strip():
        return "plain"
    if item.keywords:
        return "keywords"
    return "plain" if item.fields else "document"
