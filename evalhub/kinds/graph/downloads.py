"""What generators and submitters may have of a graph."""

from typing import Literal

from evalhub.benchmarks.access import Access
from evalhub.common.tables import Table
from evalhub.kinds.graph.models import Network

Part = Literal["training", "validation", "validation-non-edges", "nodes"]


def part_table(network: Network, part: Part) -> Table:
    nodes = network.nodes["kept"]
    if part == "nodes":
        return Table(["node"], [[name] for name in nodes])
    pairs = network.training().edges if part == "training" else network.validation()[part != "validation"]
    return Table(["source", "target"], [[nodes[first], nodes[second]] for first, second in pairs.tolist()])


def notes_for(access: Access) -> list[str]:
    """All but the last are about the files."""
    notes: list[str] = access.benchmark.network.notes
    return notes if access.sees_upload_notes else notes[-1:]
