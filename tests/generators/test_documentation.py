"""Every option has its help, and the docstrings' examples hold."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

import generators
from generators.graphs.generators import GRAPH_GENERATORS
from generators.registry import CONSTRAINTS, GENERATORS
from generators.time_control.options import KINDS
from generators.training import options as training_options

ROOT = Path(generators.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)
    for path in sorted(ROOT.rglob("*.py"))
    if ">>> " in path.read_text()
]
# Such help leans on the option's name or on another option's help, as "Of Adam." does.
FRAGMENT = re.compile(r"(Of|From|Or|On|Against|Likewise|Default)\b")


def is_whole_sentence(text):
    return bool(re.fullmatch(r"[A-Z]\S*(\s+\S+){3,}\.", text)) and not FRAGMENT.match(text)


def options_types():
    for registry in (GENERATORS, CONSTRAINTS, GRAPH_GENERATORS):
        yield from (kind.options_type for kind in registry.values())
    yield from KINDS.values()
    for value in vars(training_options).values():
        if isinstance(value, type) and issubclass(value, training_options.TrainingOptions):
            yield value


def test_every_option_has_a_whole_sentence_of_help():
    helps = {
        f"{options.__name__}.{name}": field.description or ""
        for options in options_types()
        for name, field in options.model_fields.items()
    }
    assert {"ColdOptions.steps", "TopicOptions.words", "CellOptions.rank", "InverseOptions.seed"} <= helps.keys()
    assert {option: text for option, text in helps.items() if not is_whole_sentence(text)} == {}


@pytest.mark.parametrize("text", ["", "Documents.", "Of the exponentiated gradient step.", "How many texts to draw"])
def test_a_fragment_does_not_count_as_help(text):
    assert not is_whole_sentence(text)


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted > 0 and results.failed == 0
