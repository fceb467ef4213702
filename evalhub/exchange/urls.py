"""The page that exports a benchmark."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.kinds import kind_of
from evalhub.common.pages import errors_as_messages
from evalhub.exchange.files import benchmark_download


@benchmark_page("member", "any")
def export(request: HttpRequest, access: Access) -> HttpResponseBase:
    """The choice of layouts, or the zip once the query names one."""
    if layout := request.GET.get("layout"):
        pair = request.GET.get("pair", "")
        with errors_as_messages(request):
            return benchmark_download(access, layout, pair=pair, worker_ids="worker_ids" in request.GET)
    return render(request, "exchange/export.html", {"access": access, "kind": kind_of(access.benchmark)})


urlpatterns = [path("b/<name>/export/", export, name="export")]
