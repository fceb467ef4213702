"""An archive holds the runs that have become systems."""

from evalhub.benchmarks.archive_parts import Part, Row
from evalhub.generation.models import Generated, Run


def _drop_job_and_server_paths(row: Row, identified: bool) -> None:
    row["job_id"] = None
    row["settings"] = Run(settings=row["settings"], pins=row["pins"]).shown_settings


PARTS = [
    Part("runs", Run, "system__benchmark", leaving=_drop_job_and_server_paths),
    Part("generated", Generated, "run__system__benchmark"),
]
