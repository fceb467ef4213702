"""Uploaded outputs that were never decoded, judged beside the benchmark's stored references."""

from collections.abc import Sequence

from evalhub.benchmarks.item_storage import digest_of
from evalhub.benchmarks.kinds import OutputsUpload
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import lazy_item_ids
from evalhub.readers import SystemOutputs
from evalhub.readers.undecoded import ReferenceStyle, reference_style, sample_positions, settle_outputs


def settle_upload(benchmark: Benchmark, upload: OutputsUpload, systems: Sequence[SystemOutputs]) -> list[str]:
    """Refuse, clean or keep the systems' texts as the upload says, and return notes for the preview.

    What a submitter is told depends on their own texts alone, since a refusal costs them nothing.
    """
    style = None if upload.submitter else _stored_style(benchmark)

    def is_stored(outputs: SystemOutputs) -> bool:
        namesakes = benchmark.systems.filter(name=outputs.name)
        if upload.submitter:
            namesakes = namesakes.filter(submitter=upload.submitter)
        digests = list(namesakes.values_list("digest", flat=True))
        return bool(digests) and digest_of(outputs) in digests

    return settle_outputs(systems, lazy_item_ids(benchmark), upload.mapping.text, style, is_stored)


def _stored_style(benchmark: Benchmark) -> ReferenceStyle:
    rows = benchmark.current_references().rows.filter(position__in=sample_positions(benchmark.item_count))
    return reference_style(list(rows.order_by("position").values_list("texts", flat=True)))
