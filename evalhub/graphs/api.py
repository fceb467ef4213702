from typing import Literal

from django.http import FileResponse, HttpRequest
from ninja import Field, Router, Schema

from evalhub.accounts.access import access_to
from evalhub.graphs.downloads import Part, notes_for, part_table
from evalhub.graphs.models import Network
from evalhub.pages import download
from evalhub.tables import table_bytes

router = Router(tags=["graphs"])


class NetworkOut(Schema):
    node_count: int
    training_count: int
    validation_count: int
    test_count: int = Field(alias="benchmark.item_count")
    metrics: list[str]
    notes: list[str]


@router.get("/benchmarks/{name}/graph", response=NetworkOut)
def get_graph(request: HttpRequest, name: str) -> Network:
    network: Network = (access := access_to(request.user, name, kind="graph")).benchmark.network
    network.notes = notes_for(access)
    return network


@router.get("/benchmarks/{name}/graph/{part}")
def get_graph_part(
    request: HttpRequest, name: str, part: Part, format: Literal["csv", "jsonl", "xlsx"] = "csv"
) -> FileResponse:
    """The nodes are in the order of a matrix's rows."""
    return download(table_bytes(part_table(get_graph(request, name), part), format), f"{name}-{part}.{format}")
