from typing import Literal

from django.http import FileResponse, HttpRequest
from ninja import Router

from evalhub.benchmarks.access import access_to
from evalhub.exchange.files import benchmark_download

router = Router(tags=["benchmarks"])


@router.get("/benchmarks/{name}/export")
def export_benchmark(
    request: HttpRequest,
    name: str,
    layout: Literal["archive", "mt-metrics-eval"] = "archive",
    pair: str = "",
    worker_ids: bool = False,
) -> FileResponse:
    """A zip. mt-metrics-eval's layout needs a language `pair`, such as en-de."""
    return benchmark_download(access_to(request.user, name, "member", "any"), layout, pair, worker_ids)
