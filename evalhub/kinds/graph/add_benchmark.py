from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from evalhub.accounts.models import Membership, Role, User
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.names import check_new_name
from evalhub.benchmarks.plans import PREVIEW_ROWS, Plan
from evalhub.common.arrays import pack
from evalhub.common.wording import counted
from evalhub.kinds.graph.add_outputs import store_system
from evalhub.kinds.graph.models import GRAPH, Network
from evalhub.readers.graphs import read_classes, read_graphs
from metrics.errors import InputError
from metrics.graph import Reference
from metrics.graph.scoring import checked_names
from metrics.graph.splits import split_graph

TRAINING_ROW = "training graph"
ALWAYS_SHOWN = ("distance", "edge_overlap", "link_auc")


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
    check_new_name(name)
    if not 0 <= seed < 2**63:
        raise InputError("The seed must be a whole number from 0.")
    chosen = checked_names([*ALWAYS_SHOWN, *metrics] if metrics else (), has_classes=bool(labels))
    notes: list[str] = []
    named, *others = read_graphs(graph, notes)
    if others:
        raise InputError(f"{graph.name} holds {len(others) + 1:,} graphs, and a benchmark has one.")
    inside = np.isin(np.arange(named.graph.size), largest := named.graph.largest_component())
    whole, nodes, dropped = named.graph.on(largest), *(list(compress(named.nodes, each)) for each in (inside, ~inside))
    notes.append(
        f"Kept the largest component, and dropped {counted(len(dropped), 'node')} and "
        f"{counted(len(named.graph) - len(whole), 'edge')} outside it."
        if dropped
        else "The graph is connected."
    )
    classes = read_classes(labels, nodes, notes, dropped) if labels else None
    training, validation, test = split_graph(whole, seed)
    notes.append(
        f"Edges have no direction. There are {len(training):,} for training, which keep it connected, "
        f"{len(validation.edges):,} for validation and {len(test.edges):,} hidden ones for testing."
    )

    def store() -> Benchmark:
        benchmark = Benchmark.objects.create(name=name, kind=GRAPH, task=GRAPH, description=description, public=public)
        if owner:
            Membership.objects.create(benchmark=benchmark, user=owner, role=Role.OWNER)
        Network.objects.create(
            benchmark=benchmark,
            node_count=len(nodes),
            training_count=len(training),
            validation_count=len(validation.edges),
            test_count=len(test.edges),
            metrics=chosen,
            digest=Reference(training, classes=classes).digest,
            notes=notes,
            nodes={"kept": nodes, "dropped": dropped},
            shared=pack(training=training.edges, validation=np.array(validation), classes=classes),
            hidden=pack(test=np.array(test)),
        )
        store_system(
            benchmark.systems.model(benchmark=benchmark, name=TRAINING_ROW, version=1, is_reference=True),
            [training],
            None,
        )
        return benchmark

    kinds = f", in {len(set(classes.tolist())):,} classes" if classes is not None else ""
    return Plan(
        f"{name}: {counted(len(nodes), 'node')}{kinds}, and {counted(len(whole), 'edge')}.",
        store,
        ["Source", "Target"],
        [[nodes[node] for node in edge] for edge in training.edges[:PREVIEW_ROWS]],
        [*notes, "Anyone may read it, except its test edges." if public else "It is private."],
    )
