"""What generators and submitters may have of a graph."""

from typing import Literal

from evalhub.benchmarks.access import Access
from evalhub.common.tables import Table
from evalhub.kinds.graph.models import Network

Part = Literal["training", "validation", "validation-non-edges", "nodes"]


def part_table(network: Network, part: Part) -> Table:
    """The nodes or the pairs of that part, under the names that they have in the user's files."""
    nodes = network.node_names["kept"]
    if part == "nodes":
        return Table(["node"], [[name] for name in nodes])
    if part == "training":
        pairs = network.training().edges
    else:
        edges, non_edges = network.validation()
        pairs = edges if part == "validation" else non_edges
    return Table(["source", "target"], [[nodes[source], nodes[target]] for source, target in pairs.tolist()])


def notes_for(access: Access) -> list[str]:
    """The notes on the graph that the viewer may read. All but the last are about the uploaded files."""
    notes: list[str] = access.benchmark.network.notes
    return notes if access.sees_upload_notes else notes[-1:]
