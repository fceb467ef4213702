"""The one way out for a whole benchmark, in either layout."""

from tempfile import TemporaryFile
from typing import IO

from django.http import FileResponse

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.kinds import kind_of
from evalhub.exchange.archive import write_archive
from evalhub.exchange.mt_metrics_eval import write_layout
from evalhub.reports.board import Board
from metrics.errors import InputError


def write_benchmark(access: Access, file: IO[bytes], layout: str, pair: str, worker_ids: bool) -> list[str]:
    """For members. Returns notes on what the layout could not hold. `worker_ids` keeps the raters' own ids."""
    kind = kind_of(access.benchmark)
    if worker_ids:
        access.require_rater_ids()
    refusal = f"An archive holds the {kind.hidden_part}, so only this benchmark's {kind.export_need}s may have one."
    access.require(kind.export_need, refusal)
    if layout == "mt-metrics-eval":
        if layout not in kind.export_layouts:
            raise InputError(f"A {kind.name} benchmark can be exported only as an archive.")
        return write_layout(Board(access), file, pair)
    write_archive(access.benchmark, file, identified=worker_ids)
    return []


def benchmark_download(access: Access, layout: str, pair: str, worker_ids: bool) -> FileResponse:
    """The same as a response. The zip is written to disk first, since it can be large."""
    # The response closes it.
    file = TemporaryFile()  # noqa: SIM115
    write_benchmark(access, file, layout, pair, worker_ids)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{access.benchmark.name}.zip")
