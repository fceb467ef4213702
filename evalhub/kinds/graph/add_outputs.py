import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalhub.accounts.models import User
from evalhub.benchmarks.kinds import OutputsUpload
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.names import check_system_name
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.submissions import admit, check_own_name
from evalhub.benchmarks.versions import next_version, repeat_warnings
from evalhub.common.arrays import pack
from evalhub.common.wording import counted
from evalhub.kinds.graph.models import GraphOutput
from evalhub.readers.graphs import NamedGraph, read_graph_systems
from evalhub.readers.graphs.systems import GraphSystem
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.graph import Graph
from metrics.graph.graphs import among


class Submission(NamedTuple):
    name: str
    graphs: list[Graph]
    # Of the test pairs. No others are kept.
    scores: Floats | None
    # Tells submissions apart by more than those, or an upload's answer would say whether a pair is among them.
    fingerprint: bytes = b""

    @property
    def digest(self) -> str:
        return hashlib.sha256(
            "".join(sorted(graph.digest for graph in self.graphs)).encode() + self.fingerprint
        ).hexdigest()


def plan_graph_outputs(benchmark: Benchmark, upload: OutputsUpload) -> Plan:
    """From files of edges, and of scores for pairs of nodes."""
    network, notes = benchmark.network, list[str]()
    named, test = NamedGraph(network.nodes["kept"], network.training()), network.test()
    read = read_graph_systems(upload.files, named, notes, dropped=network.nodes["dropped"], system=upload.system)
    doubts = [doubt for each in read for doubt in _doubts(each, named.graph)]
    submissions = [
        Submission(
            each.name,
            each.graphs,
            each.scores_of(test, network.node_count),
            b"".join(part.tobytes() for part in each.scored or ()),
        )
        for each in read
    ]
    plan = plan_submissions(
        benchmark,
        submissions,
        description=upload.description,
        new_version=upload.new_version,
        submitter=upload.submitter,
    )
    return replace(plan, notes=[*plan.notes, *notes], warnings=[*plan.warnings, *doubts])


def _doubts(system: GraphSystem, training: Graph) -> Iterator[str]:
    """They rest on the training edges alone, so a submitter may read them."""
    if system.scored:
        keys, scores = system.scored
        if among(training.keys, keys).all():
            yield f"{system.name} scores only training edges, so its AUC will be 0.5. Score the other pairs."
        elif not np.ptp(scores):
            yield f"All the scores of {system.name} are equal. To give a graph, remove the score column."
    edges = np.mean([len(graph) for graph in system.graphs] or [len(training)])
    if edges > 2 * len(training):
        yield (
            f"{system.name} has {edges:,.0f} edges, and the training graph {len(training):,}. "
            'To give scores for pairs, name their column "score".'
        )


def plan_submissions(
    benchmark: Benchmark,
    submissions: Sequence[Submission],
    *,
    description: str,
    new_version: bool,
    submitter: User | None = None,
) -> Plan:
    new, rows, stored, test = [], [], list(benchmark.systems.all()), benchmark.network.test()
    warnings: list[str] = []
    for each in submissions:
        check_system_name(each.name)
        if any(other.is_reference and other.name == each.name for other in stored):
            raise InputError(f"{each.name!r} is the name of the leaderboard's first row. Choose another.")
        if submitter:
            check_own_name(submitter, each.name, stored)
        system = System(benchmark=benchmark, name=each.name, digest=each.digest, description=description)
        try:
            same = next_version(system, stored, new_version)
        except InputError as error:
            raise InputError(f"{error} Send its graphs and its scores together.") from None
        if not same:
            # Its drawing would then show them.
            system.copies_references = any(graph.has(test.edges).mean() > 0.5 for graph in each.graphs)
            new.append((system, each))
        else:
            warnings += repeat_warnings(same, description)
        status = "already stored" if same else "new version" if system.version > 1 else "new"
        edges = f"{np.mean(list(map(len, each.graphs))):,.0f}" if each.graphs else ""
        rows.append(
            [(same or system).label, status, str(len(each.graphs)), edges, "no" if each.scores is None else "yes"]
        )

    def store() -> Benchmark:
        for system, each in new:
            store_system(system, each.graphs, each.scores)
        return benchmark

    return Plan(
        f"{counted(len(new), 'new system')} for {benchmark.name}."
        if new
        else "These are already stored. Nothing changes.",
        store if new else None,
        ["System", "Status", "Graphs", "Mean edges", "Scores for pairs"],
        rows,
        admit(benchmark, submitter, [system for system, _ in new]) if submitter else [],
        warnings,
    )


def store_system(system: System, graphs: Sequence[Graph], scores: Floats | None) -> None:
    system.samples, system.items_covered, system.empty_outputs = list(map(str, range(1, len(graphs) + 1))), 0, 0
    system.save()
    edges = np.concatenate([np.zeros((0, 2), int), *(graph.edges for graph in graphs)], dtype=np.int32)
    starts = np.cumsum([0, *map(len, graphs)])
    GraphOutput.objects.create(system=system, arrays=pack(edges=edges, starts=starts, scores=scores))
