"""The endpoint for monitors."""

from django.http import HttpRequest, HttpResponse
from ninja import Router
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from evalhub.benchmarks.access import administrator
from evalhub.site.operations.status import prometheus_text

router = Router(tags=["server"])


@router.get("/server/prometheus")
def get_prometheus(request: HttpRequest) -> HttpResponse:
    """Workers and queues in Prometheus's text format, for an administrator's token."""
    administrator(request)
    return HttpResponse(prometheus_text(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
