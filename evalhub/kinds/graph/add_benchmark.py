"""Creating a graph benchmark: its graph is read, cut down to one component, and split."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from evalhub.accounts.models import User
from evalhub.benchmarks.members import add_first_owner
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.names import check_new_name
from evalhub.benchmarks.plans import PREVIEW_ROWS, Plan
from evalhub.common.arrays import pack
from evalhub.common.wording import counted
from evalhub.kinds.graph.add_outputs import store_system
from evalhub.kinds.graph.models import GRAPH, Network, NodeNames
from evalhub.readers.graphs import read_classes, read_graphs
from metrics.errors import InputError
from metrics.graph import Graph, Reference
from metrics.graph.scoring import checked_names
from metrics.graph.splits import split_graph

TRAINING_ROW = "training graph"
ALWAYS_SHOWN = ("distance", "edge_overlap", "link_auc")

_SEED_LIMIT = 2**63


def plan_graph_benchmark(
    name: str,
    *,
    graph: Path,
    labels: Path | None = None,
    seed: int = 0,
    metrics: Sequence[str] = (),
    description: str = "",
    public: bool = False,
    owner: User | None = None,
) -> Plan:
    """The seed decides which edges are held out. With no `metrics`, it gets all that apply."""
    check_new_name(name)
    if not 0 <= seed < _SEED_LIMIT:
        raise InputError("The seed must be a whole number from 0.")
    wanted = [*ALWAYS_SHOWN, *metrics] if metrics else []
    chosen = checked_names(wanted, has_classes=bool(labels))

    notes: list[str] = []
    whole, names = _read_largest_component(graph, notes)
    nodes = names["kept"]
    classes = read_classes(labels, nodes, notes, names["dropped"]) if labels else None
    training, validation, test = split_graph(whole, seed)
    notes.append(
        f"Edges have no direction. There are {len(training):,} for training, which keep it connected, "
        f"{len(validation.edges):,} for validation and {len(test.edges):,} hidden ones for testing."
    )

    def store() -> Benchmark:
        benchmark = Benchmark.objects.create(name=name, kind=GRAPH, task=GRAPH, description=description, public=public)
        add_first_owner(benchmark, owner)
        Network.objects.create(
            benchmark=benchmark,
            node_count=len(nodes),
            training_count=len(training),
            validation_count=len(validation.edges),
            test_count=len(test.edges),
            metrics=chosen,
            digest=Reference(training, classes=classes).digest,
            notes=notes,
            nodes=names,
            shared=pack(training=training.edges, validation=np.array(validation), classes=classes),
            hidden=pack(test=np.array(test)),
        )
        baseline = System(benchmark=benchmark, name=TRAINING_ROW, version=1, is_reference=True)
        store_system(baseline, [training], scores=None)
        return benchmark

    size = counted(len(nodes), "node")
    if classes is not None:
        size += f", in {len(np.unique(classes)):,} classes"
    audience = "Anyone may read it, except its test edges." if public else "It is private."
    return Plan(
        summary=f"{name}: {size}, and {counted(len(whole), 'edge')}.",
        store=store,
        header=["Source", "Target"],
        rows=[[nodes[source], nodes[target]] for source, target in training.edges[:PREVIEW_ROWS]],
        notes=[*notes, audience],
    )


def _read_largest_component(file: Path, notes: list[str]) -> tuple[Graph, NodeNames]:
    """It adds to `notes` what was dropped."""
    graphs = read_graphs(file, notes)
    if len(graphs) > 1:
        raise InputError(f"{file.name} holds {len(graphs):,} graphs, and a benchmark has one.")
    named = graphs[0]

    largest = named.graph.largest_component()
    component = named.graph.on(largest)
    is_kept = np.isin(np.arange(named.graph.size), largest)
    kept = list(compress(named.nodes, is_kept))
    dropped = list(compress(named.nodes, ~is_kept))
    if dropped:
        dropped_edges = len(named.graph) - len(component)
        notes.append(
            f"Kept the largest component, and dropped {counted(len(dropped), 'node')} and "
            f"{counted(dropped_edges, 'edge')} outside it."
        )
    else:
        notes.append("The graph is connected.")
    return component, NodeNames(kept=kept, dropped=dropped)
