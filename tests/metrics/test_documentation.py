"""The examples in the library's docstrings run, and every option explains itself."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import metrics
import metrics.graph
from metrics.model_policy import Endpoint, Policy
from metrics.registry import metric_class, metric_names

PACKAGE = Path(metrics.__file__).parent
MODULES_WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text()
)
OPTION_TYPES = {name: metric_class(name).options_type for name in metric_names()}
OPTION_TYPES |= {"models.toml": Policy, "endpoint": Endpoint}
# A capital or a quoted name, at least five words, and a full stop.
SENTENCE = re.compile(r"[A-Z`]\S*( \S+){4,}\.")


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_the_examples_give_what_they_show(module):
    results = doctest.testmod(import_module(module), verbose=False)
    assert results.attempted > 0
    assert results.failed == 0


@pytest.mark.parametrize("package", [metrics, metrics.graph])
def test_every_exported_class_and_function_shows_an_example(package):
    exported = [getattr(package, name) for name in package.__all__]
    # These two share the example at the top of their module.
    shown_together = (metrics.Metric, metrics.Options)
    for definition in exported:
        if callable(definition):
            documented = metrics.base if definition in shown_together else definition
            assert ">>> " in documented.__doc__, definition.__name__


def test_every_option_has_a_sentence_of_help():
    lacking = []
    for owner, options_type in OPTION_TYPES.items():
        for option, schema in options_type.model_json_schema()["properties"].items():
            if not SENTENCE.fullmatch(schema.get("description", "")):
                lacking.append(f"{owner}.{option}")
    assert lacking == []
