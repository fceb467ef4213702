from tempfile import TemporaryFile
from typing import IO

from django.core.exceptions import PermissionDenied
from django.http import FileResponse

from evalhub.accounts.access import Access
from evalhub.exchange.archive import write_archive
from evalhub.exchange.mt_metrics_eval import write_layout
from evalhub.reports.columns import Board
from metrics.errors import InputError


def write_benchmark(access: Access, file: IO[bytes], layout: str, pair: str, worker_ids: bool) -> list[str]:
    """For members. Returns notes."""
    if worker_ids and not access.is_owner:
        raise PermissionDenied("Only this benchmark's owners may see the raters' ids.")
    if access.benchmark.is_graph and not access.is_owner:
        raise PermissionDenied("An archive holds the test edges, so only this benchmark's owners may have one.")
    if access.benchmark.is_graph and layout == "mt-metrics-eval":
        raise InputError("A graph benchmark can be exported only as an archive.")
    if layout == "mt-metrics-eval":
        return write_layout(Board(access), file, pair)
    write_archive(access.benchmark, file, identified=worker_ids)
    return []


def benchmark_download(access: Access, layout: str, pair: str, worker_ids: bool) -> FileResponse:
    # The response closes it.
    file = TemporaryFile()  # noqa: SIM115
    write_benchmark(access, file, layout, pair, worker_ids)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{access.benchmark.name}.zip")
