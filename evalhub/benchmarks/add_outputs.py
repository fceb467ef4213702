"""The one way in for systems' outputs, whatever the kind of benchmark."""

from collections.abc import Sequence
from pathlib import Path

from evalhub.accounts.models import User
from evalhub.benchmarks.kinds import OutputsUpload, kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.submissions import check_open
from evalhub.readers import NO_MAPPING, ColumnMapping
from metrics.errors import InputError


def plan_outputs(
    benchmark: Benchmark,
    files: Sequence[Path],
    *,
    system: str = "",
    description: str = "",
    new_version: bool = False,
    partial: bool = False,
    submitter: User | None = None,
    mapping: ColumnMapping = NO_MAPPING,
) -> Plan:
    """The arguments are those of `OutputsUpload`."""
    if submitter:
        check_open(benchmark)
        if partial:
            raise InputError("A submission must have an output for every item.")
    upload = OutputsUpload(
        files,
        system=system.strip(),
        description=description,
        new_version=new_version,
        partial=partial,
        submitter=submitter,
        mapping=mapping,
    )
    return kind_of(benchmark).plan_outputs(benchmark, upload)
