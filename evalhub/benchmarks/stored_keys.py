"""What can identify a benchmark's stored items, for matching the rows of an upload with them."""

import functools

from evalhub.benchmarks.kinds import OutputsUpload
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.names import check_system_name, refuse_version_mark
from evalhub.benchmarks.texts import field_values, item_ids, item_sources, reference_texts
from evalhub.readers import Outputs, read_outputs
from evalhub.readers.key_columns import KeyColumn, reference_columns, usual_names
from evalhub.readers.key_names import meaning_of
from metrics.errors import InputError

_ITEMS_LOOKED_AT = 200


def read_outputs_for(benchmark: Benchmark, upload: OutputsUpload) -> Outputs:
    """The upload's outputs, in the order of the benchmark's items, and under the names that they will be stored by."""
    by_submitter = upload.submitter is not None
    read = read_outputs(
        upload.files,
        item_ids(benchmark),
        sources=item_sources(benchmark),
        columns=stored_columns(benchmark, public_only=by_submitter),
        hides_fields=by_submitter,
        partial=upload.partial,
        mapping=upload.mapping,
    )
    if upload.system:
        if len(read.systems) > 1:
            raise InputError(f"One name was given, but the upload holds {len(read.systems)} systems.")
        check_system_name(upload.system)
        read.systems[0].name = upload.system
    for outputs in read.systems:
        refuse_version_mark(outputs.name, f"{outputs.file}: ")
    return read


def item_keys(benchmark: Benchmark) -> tuple[list[str], list[str], list[KeyColumn]]:
    """The ids, the sources and the other columns, as the readers take them. For members' uploads only."""
    return item_ids(benchmark), item_sources(benchmark), stored_columns(benchmark)


def stored_columns(benchmark: Benchmark, *, public_only: bool = False) -> list[KeyColumn]:
    """The columns besides ids and sources. Each is loaded whole only if a file has one that could match it.

    A match or a refusal gives away the values that it rests on, so a submitter's upload gets only the public columns.
    """
    columns = []
    if benchmark.has_keywords:
        keywords = benchmark.items.values_list("keywords", flat=True)
        columns.append(KeyColumn("keywords", meaning_of("keywords"), keywords[0], keywords.all))
    if public_only:
        return columns

    first_fields = list(benchmark.items.values_list("fields", flat=True)[:_ITEMS_LOOKED_AT])
    for name in usual_names(first_fields):
        load = functools.partial(field_values, benchmark, name)
        columns.append(KeyColumn(name, meaning_of(name), first_fields[0].get(name), load))

    # A kind may have items and no references.
    version = benchmark.reference_versions.order_by("number").last()
    if version and version.set_names:
        first_references = version.rows.get(position=0).texts
        load_references = functools.cache(lambda: reference_texts(benchmark))
        columns += reference_columns(version.set_names, first_references, load_references)
    return columns
