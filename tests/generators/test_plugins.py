"""The docs' example package, found through its own entry points."""

import sys
import tomllib
from pathlib import Path

import pytest

from evalhub.site.catalogue import describe_generators
from generators import generate
from generators.graphs.base import GraphProblem
from generators.graphs.generators import GRAPH_GENERATORS, generate_graphs
from generators.registry import GENERATORS
from metrics.errors import InputError
from metrics.graph.splits import split_graph
from tests.toy_graphs import communities

PLUGIN = Path(__file__).parents[2] / "docs/example-plugin"


def forget_entry_points():
    for registry in (GENERATORS, GRAPH_GENERATORS):
        vars(registry).pop("targets", None)


@pytest.fixture
def installed_plugin(tmp_path, monkeypatch):
    """The files that pip would write for the package's generators."""
    groups = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = []
    for group in ("evalhub.generators", "evalhub.graph_generators"):
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in groups[group].items())]
    metadata = tmp_path / "evalhub_example-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: evalhub-example\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    (tmp_path / "evalhub_example.py").write_text((PLUGIN / "evalhub_example.py").read_text())
    monkeypatch.syspath_prepend(tmp_path)
    forget_entry_points()
    yield
    forget_entry_points()
    sys.modules.pop("evalhub_example", None)


def test_a_plug_ins_graph_generator_is_listed_and_runs_with_its_options(installed_plugin):
    assert "chung-lu" in GRAPH_GENERATORS and "evalhub_example" not in sys.modules
    described = describe_generators()["graph_generators"]
    assert described["chung-lu"]["title"] == "Chung-Lu" and "flowgen" in described

    training, validation, test = split_graph(communities())
    problem = GraphProblem(training, validation)
    generated = generate_graphs(problem, "chung-lu", {"graphs": 3})
    assert len({graph.digest for graph in generated.graphs}) == 3
    assert generated.scorer(test.edges).tolist() == [training.degrees[a] * training.degrees[b] for a, b in test.edges]
    assert "validation_auc" in problem.facts
    with pytest.raises(InputError, match="chung-lu has no option 'steps'"):
        generate_graphs(problem, "chung-lu", {"steps": 3})


def test_a_plug_ins_text_generator_runs_with_its_options(installed_plugin):
    (result,) = generate(["One two three."], "lead", {"words": 2})
    assert result.text == "One two"
