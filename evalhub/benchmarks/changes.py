from typing import Any

from django.db import transaction
from django.db.models import F

from evalhub import extensions
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.splits import private_items
from evalhub.benchmarks.texts import field_names
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job
from evalhub.scoring.columns import queue_scoring
from evalhub.wording import listed
from metrics.errors import InputError
from metrics.language import language_code


@transaction.atomic
def change_settings(benchmark: Benchmark, **fields: Any) -> None:
    """Set any of the fields that the settings pages have."""
    known = ["", benchmark.document_field, *field_names(benchmark)]
    if fields.get("document_field", "") not in known:
        raise InputError(
            f"The items have no field {fields['document_field']!r}. They have: {listed(known[2:]) or 'none'}."
        )
    before = Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    if "language" in fields:
        fields["language"] = language_code(str(fields["language"]))
    Benchmark.objects.filter(pk=benchmark.pk).update(**fields, revision=F("revision") + 1)
    benchmark.refresh_from_db()
    if (before.private_items, before.document_field) != (benchmark.private_items, benchmark.document_field):
        _follow_split(before, benchmark)
    if benchmark.language != before.language:
        # Default models follow the language.
        benchmark.columns.update(pins={})
        wake_worker(queue_scoring(benchmark))


def _follow_split(before: Benchmark, benchmark: Benchmark) -> None:
    if benchmark.is_graph:
        raise InputError("A graph benchmark has no items to divide. Its test edges are always hidden.")
    old, new = (
        each.private_items and private_items(each, each.private_items).tobytes() for each in (before, benchmark)
    )
    if old == new:
        return
    if before.revealed:
        # It was the old split that was revealed.
        benchmark.revealed = False
        benchmark.save(update_fields=["revealed"])
    elif old and benchmark.systems.filter(submitter__isnull=False).exists():
        raise InputError(
            "This would change which items are private, and show submitters their scores on some that were. "
            "Reveal the final scores first, or delete the submissions."
        )


@transaction.atomic
def set_withdrawn(benchmark: Benchmark, system_id: int, withdrawn: bool) -> list[Job]:
    """Returns the jobs that score a restored system."""
    if benchmark.is_graph and benchmark.systems.filter(pk=system_id, is_reference=True).exists():
        raise InputError("The training graph cannot be withdrawn.")
    restored = benchmark.systems.filter(pk=system_id).update(withdrawn=withdrawn) and not withdrawn
    jobs = queue_scoring(benchmark) if restored else []
    for follow in extensions.after_withdrawal:
        follow(benchmark)
    return jobs
