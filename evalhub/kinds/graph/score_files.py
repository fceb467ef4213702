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


def _held_out(file: Path, named: NamedGraph, notes: list[str]) -> HeldOut:
    edges = [graph.edges for each in read_graph_systems([file], named, notes) for graph in each.graphs]
    if len(edges) != 1 or not len(edges[0]) or named.graph.has(edges[0]).any():
        raise InputError(f"{file.name} must be one list of edges, none of which is in the graph.")
    whole = Graph(named.graph.size, np.concatenate([named.graph.edges, *edges]))
    return HeldOut(edges[0], non_edges(whole, len(edges[0]), np.random.default_rng(0)))


def score_graph_files(
    outputs: Sequence[Path],
    graph: Path,
    labels: Path | None,
    held_out: Path | None,
    names: Sequence[str],
    as_json: bool,
) -> None:
    notes: list[str] = []
    named, *others = read_graphs(graph, notes)
    if others and (labels or held_out):
        raise InputError(f"{graph.name} holds several graphs, so --labels and --held-out cannot be used.")
    # The spectrum takes longer than all the rest together.
    names = (
        checked_names(names, has_classes=bool(labels))
        if names
        else [
            name
            for name in checked_names((), has_classes=bool(labels))
            if name != "mmd_spectrum" and not (others and GRAPH_METRICS[name].needs_names)
        ]
    )
    reference = Reference(
        *(each.graph for each in [named, *others]),
        classes=read_classes(labels, named.nodes, notes) if labels else None,
        held_out=_held_out(held_out, named, notes) if held_out else None,
    )
    strangers = not any(GRAPH_METRICS[name].needs_names for name in names)
    systems = read_graph_systems(outputs, None if others else named, notes, strangers=strangers)
    say(*dict.fromkeys(notes))
    results = {
        each.name: score_graphs(
            each.graphs, reference, names, reference.held_out and each.scores_of(reference.held_out, named.graph.size)
        )
        for each in systems
    }
    signatures = {name: signature(name, reference.digest) for name in names}
    if as_json:

        def entry(name: str, score: GraphScore) -> dict[str, object]:
            return vars(score) | {"value": or_none(score.value), "signature": signatures[name]}

        print_json(
            {
                "systems": {
                    system: {name: entry(name, each) for name, each in row.items()} for system, row in results.items()
                }
            }
        )
    else:
        rows = ([name, *(_cell(row[name], GRAPH_METRICS[name].decimals) for row in results.values())] for name in names)
        print(table(["metric", *results], rows), signature("METRIC", reference.digest), sep="\n\n")


def _cell(score: GraphScore, decimals: int) -> str:
    spread = "" if score.spread is None else f" (sd {shown(score.spread, decimals)})"
    return ", ".join([shown(score.value, decimals) + spread, *score.flags])
