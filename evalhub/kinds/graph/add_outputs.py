"""Uploading systems' graphs, and their scores for pairs of nodes."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalhub.accounts.models import User
from evalhub.benchmarks.intake import Intake, upload_status
from evalhub.benchmarks.kinds import OutputsUpload
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.names import check_system_name
from evalhub.benchmarks.plans import Plan
from evalhub.common.arrays import pack
from evalhub.common.wording import counted
from evalhub.kinds.graph.mapping import refuse_mapping
from evalhub.kinds.graph.models import GraphOutput
from evalhub.readers.graphs import NamedGraph, read_graph_systems
from evalhub.readers.graphs.systems import GraphSystem
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.graph import Graph
from metrics.graph.graphs import among

# A graph with more than this share of the test edges counts as giving them away.
_REVEALING_SHARE = 0.5
# A file with more than so many times the training edges is likelier to list scored pairs than a graph.
_SUSPICIOUS_EDGE_RATIO = 2


class Submission(NamedTuple):
    """What is stored of one system, whether it was uploaded or generated."""

    name: str
    graphs: list[Graph]
    # Of the test pairs. No others are kept.
    scores: Floats | None
    # Tells submissions apart by more than those, or an upload's answer would say whether a pair is among them.
    fingerprint: bytes = b""

    @property
    def digest(self) -> str:
        """The same for the same graphs in any order."""
        graph_digests = "".join(sorted(graph.digest for graph in self.graphs))
        return hashlib.sha256(graph_digests.encode() + self.fingerprint).hexdigest()


def plan_graph_outputs(benchmark: Benchmark, upload: OutputsUpload) -> Plan:
    """From files of edges, and of scores for pairs of nodes."""
    refuse_mapping(upload.mapping)
    network = benchmark.network
    names = network.node_names
    training = NamedGraph(names["kept"], network.training())
    test = network.test()
    notes: list[str] = []
    systems = read_graph_systems(upload.files, training, notes, dropped=names["dropped"], system=upload.system)

    submissions = []
    warnings: list[str] = []
    for system in systems:
        warnings += _format_warnings(system, training.graph)
        test_scores = system.scores_of(test, network.node_count)
        all_scored_pairs = b"".join(array.tobytes() for array in system.scored or ())
        submissions.append(Submission(system.name, system.graphs, test_scores, fingerprint=all_scored_pairs))
    plan = plan_submissions(
        benchmark,
        submissions,
        description=upload.description,
        new_version=upload.new_version,
        submitter=upload.submitter,
    )
    return replace(plan, notes=[*plan.notes, *notes], warnings=[*plan.warnings, *warnings])


def _format_warnings(system: GraphSystem, training: Graph) -> Iterator[str]:
    """They rest on the training edges alone, so a submitter may read them."""
    if system.scored:
        keys, scores = system.scored
        if among(training.keys, keys).all():
            yield f"{system.name} scores only training edges, so its AUC will be 0.5. Score the other pairs."
        elif not np.ptp(scores):
            yield f"All the scores of {system.name} are equal. To give a graph, remove the score column."
    if not system.graphs:
        return
    edges = _mean_edge_count(system.graphs)
    if edges > _SUSPICIOUS_EDGE_RATIO * len(training):
        yield (
            f"{system.name} has {edges:,.0f} edges, and the training graph {len(training):,}. "
            'To give scores for pairs, name their column "score".'
        )


def _mean_edge_count(graphs: Sequence[Graph]) -> float:
    return float(np.mean([len(graph) for graph in graphs]))


def plan_submissions(
    benchmark: Benchmark,
    submissions: Sequence[Submission],
    *,
    description: str,
    new_version: bool,
    submitter: User | None = None,
) -> Plan:
    """For graphs and scores that have been read, or that a generator made."""
    intake = Intake(benchmark, description=description, new_version=new_version, submitter=submitter)
    test_edges = benchmark.network.test().edges
    new: list[tuple[System, Submission]] = []
    rows = []
    for submission in submissions:
        check_system_name(submission.name)
        if any(other.is_reference and other.name == submission.name for other in intake.stored):
            raise InputError(f"{submission.name!r} is the name of the leaderboard's first row. Choose another.")
        system = System(benchmark=benchmark, name=submission.name, digest=submission.digest)
        if same := intake.add(system, advice=" Send its graphs and its scores together."):
            rows.append(_preview_row(same, submission))
            continue
        # Its drawing would then show them.
        system.copies_references = any(graph.has(test_edges).mean() > _REVEALING_SHARE for graph in submission.graphs)
        new.append((system, submission))
        rows.append(_preview_row(system, submission))

    def store() -> Benchmark:
        for system, submission in new:
            store_system(system, submission.graphs, submission.scores)
        return benchmark

    summary = f"{counted(len(new), 'new system')} for {benchmark.name}."
    return Plan(
        summary=summary if new else "These are already stored. Nothing changes.",
        store=store if new else None,
        header=["System", "Status", "Graphs", "Mean edges", "Scores for pairs"],
        rows=rows,
        notes=intake.finish(),
        warnings=intake.warnings,
    )


def _preview_row(system: System, submission: Submission) -> list[str]:
    mean_edges = f"{_mean_edge_count(submission.graphs):,.0f}" if submission.graphs else ""
    has_scores = "no" if submission.scores is None else "yes"
    return [system.label, upload_status(system), str(len(submission.graphs)), mean_edges, has_scores]


def store_system(system: System, graphs: Sequence[Graph], scores: Floats | None) -> None:
    """Save the system with its graphs, which count as its samples, and its scores of the test pairs."""
    system.samples = [str(number) for number in range(1, len(graphs) + 1)]
    system.items_covered = 0
    system.empty_outputs = 0
    system.save()
    # A system that only scores pairs has no graphs.
    no_edges = np.zeros((0, 2), int)
    edges = np.concatenate([no_edges, *(graph.edges for graph in graphs)], dtype=np.int32)
    starts = np.cumsum([0, *(len(graph) for graph in graphs)])
    GraphOutput.objects.create(system=system, arrays=pack(edges=edges, starts=starts, scores=scores))
