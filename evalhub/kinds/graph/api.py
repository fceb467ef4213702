from typing import Literal

from django.http import FileResponse, HttpRequest
from ninja import Query, Router, Schema

from evalhub.benchmarks.access import access_to
from evalhub.common.pages import download
from evalhub.common.plots.downloads import PlotQuery, plot_download
from evalhub.common.tables import table_bytes
from evalhub.kinds.graph.downloads import Part, notes_for, part_table
from evalhub.kinds.graph.models import Network
from evalhub.kinds.graph.plots import degree_plots

router = Router(tags=["graphs"])


class NetworkOut(Schema):
    node_count: int
    training_count: int
    validation_count: int
    test_count: int
    metrics: list[str]
    notes: list[str]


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
    """The nodes are in the order of a matrix's rows."""
    network = access_to(request.user, name, kind="graph").benchmark.network
    return download(table_bytes(part_table(network, part), format), f"{name}-{part}.{format}")
