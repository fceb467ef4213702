"""Graph generators by name, whether built in or from a plug-in."""

from collections.abc import Mapping
from typing import Any

from generators.graphs.base import Generated, GraphGenerator, GraphProblem
from generators.plugins import Registry
from metrics.base import parse_options
from metrics.errors import InputError
from metrics.extras import require_extra

GRAPH_GENERATORS: Registry[type[GraphGenerator[Any]]] = Registry(
    "evalhub.graph_generators",
    {
        "flowgen": "graphs.built_in:FlowGen",
        "flowgen-fast": "graphs.built_in:Fast",
        "flowgen-slow": "graphs.built_in:Slow",
        "netgan": "graphs.built_in:NetGan",
        "cell": "graphs.built_in:Cell",
        "configuration-model": "graphs.built_in:Configuration",
        "block-model": "graphs.built_in:BlockModel",
        "adamic-adar": "graphs.built_in:AdamicAdar",
        "node2vec": "graphs.built_in:Node2Vec",
        "vgae": "graphs.built_in:Vgae",
    },
)


def graph_generator_class(name: str) -> type[GraphGenerator[Any]]:
    """Import the graph generator of this name, or raise an `InputError` that lists the names."""
    if name not in GRAPH_GENERATORS:
        raise InputError(f"There is no graph generator {name!r}. They are {', '.join(GRAPH_GENERATORS)}.")
    return GRAPH_GENERATORS[name]


def graph_generator(name: str, settings: Mapping[str, Any], nodes: int) -> GraphGenerator[Any]:
    """Make the generator, having checked its settings and that it takes a graph of so many nodes."""
    kind = graph_generator_class(name)
    require_extra("graphs", "Generating graphs")
    if nodes > kind.most_nodes:
        raise InputError(f"{name} takes up to {kind.most_nodes:,} nodes, and the graph has {nodes:,}.")
    return kind(parse_options(kind.options_type, settings, name))


def generate_graphs(problem: GraphProblem, name: str, settings: Mapping[str, Any] | None = None) -> Generated:
    """Run a graph generator.

    Args:
        problem: The training graph, the validation pairs and the seed. Its `facts` and `curves` are filled in.
        name: A name from `evalhub generators`, such as "flowgen" or "cell".
        settings: The generator's options.

    Returns:
        The graphs, and a scorer for any pairs of nodes.

    Example:
        >>> import networkx as nx
        >>> from metrics.graph import Graph
        >>> from metrics.graph.splits import split_graph
        >>> training, validation, test = split_graph(Graph(34, list(nx.karate_club_graph().edges)))
        >>> problem = GraphProblem(training, validation, seed=1)
        >>> generated = generate_graphs(problem, "configuration-model", {"graphs": 2})
        >>> len(generated.graphs), len(generated.scorer(test.edges)) == len(test.edges)
        (2, True)
    """
    generator = graph_generator(name, settings or {}, problem.training.size)
    generated = generator.generate(problem)
    problem.facts["validation_auc"] = problem.auc(generated.scorer)
    return generated
