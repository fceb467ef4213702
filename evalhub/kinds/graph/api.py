"""The endpoints for a graph benchmark's facts, edges and plots."""

from typing import Literal

from django.http import FileResponse, HttpRequest
from ninja import Field, Query, Router, Schema

from evalhub.benchmarks.access import access_to
from evalhub.common.pages import download
from evalhub.common.plots.downloads import PlotQuery, plot_download
from evalhub.common.tables import table_bytes
from evalhub.kinds.graph.downloads import Part, notes_for, part_table
from evalhub.kinds.graph.models import Network
from evalhub.kinds.graph.plots import degree_plots

router = Router(tags=["graphs"])


class NetworkOut(Schema):
    """A benchmark's graph, after it was cut down to its largest component and split."""

    node_count: int = Field(description="The graph has this many nodes.")
    training_count: int = Field(description="This many edges are for training.")
    validation_count: int = Field(description="This many edges are for validation.")
    test_count: int = Field(description="This many edges are hidden, for testing.")
    metrics: list[str] = Field(description="The leaderboard has these columns.")
    notes: list[str] = Field(description="They say what was done to the file's graph.")


@router.get("/benchmarks/{name}/graph", response=NetworkOut)
def get_graph(request: HttpRequest, name: str, query: Query[PlotQuery]) -> Network | FileResponse:
    """Each system's degree distribution is a plot, under the system's name."""
    access = access_to(request.user, name, kind="graph")
    if query.plot:
        return plot_download(degree_plots(access), query.plot, query.format, name)
    network: Network = access.benchmark.network
    network.notes = notes_for(access)
    return network


@router.get("/benchmarks/{name}/graph/{part}")
def get_graph_part(
    request: HttpRequest, name: str, part: Part, format: Literal["csv", "jsonl", "xlsx"] = "csv"
) -> FileResponse:
    """One part of the graph, as a table. The nodes are in the order of a matrix's rows."""
    network = access_to(request.user, name, kind="graph").benchmark.network
    return download(table_bytes(part_table(network, part), format), f"{name}-{part}.{format}")
