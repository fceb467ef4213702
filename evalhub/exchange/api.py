"""The endpoint that exports a benchmark."""

from typing import Annotated, Literal

from django.http import FileResponse, HttpRequest
from ninja import Query, Router

from evalhub.benchmarks.access import access_to
from evalhub.exchange.files import benchmark_download

router = Router(tags=["benchmarks"])


@router.get("/benchmarks/{name}/export")
def export_benchmark(
    request: HttpRequest,
    name: str,
    layout: Annotated[
        Literal["archive", "mt-metrics-eval"], Query(description="Only an archive holds everything.")
    ] = "archive",
    pair: Annotated[str, Query(description="For mt-metrics-eval, give the language pair, such as en-de.")] = "",
    worker_ids: Annotated[bool, Query(description="Keep the raters' own ids in an archive.")] = False,
) -> FileResponse:
    """A zip. mt-metrics-eval's layout needs a language `pair`, such as en-de."""
    access = access_to(request.user, name, "member", "any")
    return benchmark_download(access, layout, pair=pair, worker_ids=worker_ids)
