"""An archive holds the runs that have become systems."""

from evalhub.benchmarks.archive_parts import Part, Row
from evalhub.generation.models import Generated, Run


def _run_leaves(row: Row, identified: bool) -> None:
    row.update(job_id=None, settings=Run(settings=row["settings"], pins=row["pins"]).shown_settings)


PARTS = [Part("runs", Run, "system__benchmark", _run_leaves), Part("generated", Generated, "run__system__benchmark")]
