from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from evalhub.accounts.access import Access, benchmark_page
from evalhub.exchange.files import benchmark_download
from evalhub.pages import errors_as_messages


@benchmark_page("member", "any")
def export(request: HttpRequest, access: Access) -> HttpResponseBase:
    if layout := request.GET.get("layout"):
        with errors_as_messages(request):
            return benchmark_download(access, layout, request.GET.get("pair", ""), "worker_ids" in request.GET)
    return render(request, "exchange/export.html", {"access": access})


urlpatterns = [path("b/<name>/export/", export, name="export")]
