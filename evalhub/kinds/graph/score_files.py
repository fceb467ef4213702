"""`evalhub score --graph`: files in, scores out, with no database."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evalhub.common.console import print_json, say, table
from evalhub.common.figures import shown
from evalhub.readers.graphs import NamedGraph, read_classes, read_graph_systems, read_graphs
from metrics.errors import InputError
from metrics.graph import GRAPH_METRICS, Graph, Reference, score_graphs
from metrics.graph.scoring import GraphScore, checked_names, signature
from metrics.graph.splits import HeldOut, non_edges
from metrics.stats.floats import or_none

# By system, and then by metric.
Results = dict[str, dict[str, GraphScore]]


def _read_held_out(file: Path, named: NamedGraph, notes: list[str]) -> HeldOut:
    """The file's edges, with as many pairs that are edges of neither the file nor the graph."""
    graphs = [graph for system in read_graph_systems([file], named, notes) for graph in system.graphs]
    if len(graphs) != 1 or len(graphs[0]) == 0 or named.graph.has(graphs[0].edges).any():
        raise InputError(f"{file.name} must be one list of edges, none of which is in the graph.")
    edges = graphs[0].edges
    whole = Graph(named.graph.size, np.concatenate([named.graph.edges, edges]))
    return HeldOut(edges, non_edges(whole, len(edges), np.random.default_rng(0)))


def _default_metrics(*, has_classes: bool, has_several_graphs: bool) -> list[str]:
    # The spectrum takes longer than all the rest together.
    names = [name for name in checked_names((), has_classes=has_classes) if name != "mmd_spectrum"]
    if has_several_graphs:
        # No node of one graph is a node of another.
        return [name for name in names if not GRAPH_METRICS[name].needs_names]
    return names


def score_graph_files(
    outputs: Sequence[Path],
    graph: Path,
    *,
    labels: Path | None,
    held_out: Path | None,
    names: Sequence[str],
    as_json: bool,
) -> None:
    """Print the scores of each file of `outputs` against `graph`, by the metrics that `names` has or by the usual."""
    notes: list[str] = []
    real_graphs = read_graphs(graph, notes)
    first = real_graphs[0]
    has_several_graphs = len(real_graphs) > 1
    if has_several_graphs and (labels or held_out):
        raise InputError(f"{graph.name} holds several graphs, so --labels and --held-out cannot be used.")
    if names:
        names = checked_names(names, has_classes=bool(labels))
    else:
        names = _default_metrics(has_classes=bool(labels), has_several_graphs=has_several_graphs)

    reference = Reference(
        *(named.graph for named in real_graphs),
        classes=read_classes(labels, first.nodes, notes) if labels else None,
        held_out=_read_held_out(held_out, first, notes) if held_out else None,
    )
    allows_unknown_nodes = not any(GRAPH_METRICS[name].needs_names for name in names)
    known_nodes = None if has_several_graphs else first
    systems = read_graph_systems(outputs, known_nodes, notes, strangers=allows_unknown_nodes)
    say(*dict.fromkeys(notes))

    results: Results = {}
    for system in systems:
        pair_scores = system.scores_of(reference.held_out, first.graph.size) if reference.held_out else None
        results[system.name] = score_graphs(system.graphs, reference, names, pair_scores)
    if as_json:
        _print_document(results, reference)
    else:
        _print_table(results, names, reference)


def _print_document(results: Results, reference: Reference) -> None:
    def entry(name: str, score: GraphScore) -> dict[str, object]:
        return vars(score) | {"value": or_none(score.value), "signature": signature(name, reference.digest)}

    systems = {system: {name: entry(name, score) for name, score in row.items()} for system, row in results.items()}
    print_json({"systems": systems})


def _print_table(results: Results, names: Sequence[str], reference: Reference) -> None:
    """Metrics are the rows, since there are more of them than of systems."""
    rows = []
    for name in names:
        cells = [_cell(scores[name], GRAPH_METRICS[name].decimals) for scores in results.values()]
        rows.append([name, *cells])
    print(table(["metric", *results], rows), end="\n\n")
    print(signature("METRIC", reference.digest))


def _cell(score: GraphScore, decimals: int) -> str:
    spread = "" if score.spread is None else f" (sd {shown(score.spread, decimals)})"
    return ", ".join([shown(score.value, decimals) + spread, *score.flags])
