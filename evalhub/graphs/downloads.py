"""What generators and submitters may have of a graph."""

from typing import Literal

from evalhub.graphs.models import Network
from evalhub.tables import Table

Part = Literal["training", "validation", "validation-non-edges", "nodes"]


def part_table(network: Network, part: Part) -> Table:
    nodes = network.nodes["kept"]
    if part == "nodes":
        return Table(["node"], [[name] for name in nodes])
    pairs = network.training().edges if part == "training" else network.validation()[part != "validation"]
    return Table(["source", "target"], [[nodes[first], nodes[second]] for first, second in pairs.tolist()])
