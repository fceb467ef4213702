from typing import Any

from django.db import transaction

from evalhub import extensions
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.splits import private_items
from evalhub.benchmarks.texts import field_names
from evalhub.jobs.control import wake_worker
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
    language, split = benchmark.language, (benchmark.private_items, benchmark.document_field)
    if "language" in fields:
        fields["language"] = language_code(str(fields["language"]))
    Benchmark.objects.filter(pk=benchmark.pk).update(**fields)
    benchmark.refresh_from_db()
    if benchmark.private_items and split != (benchmark.private_items, benchmark.document_field):
        if benchmark.is_graph:
            raise InputError("A graph benchmark has no items to divide. Its test edges are always hidden.")
        private_items(benchmark, benchmark.private_items)
    if benchmark.language != language:
        # Default models follow the language.
        benchmark.columns.update(pins={})
        wake_worker(queue_scoring(benchmark))


@transaction.atomic
def set_withdrawn(benchmark: Benchmark, system_id: int, withdrawn: bool) -> None:
    if benchmark.is_graph and benchmark.systems.filter(pk=system_id, is_reference=True).exists():
        return
    if benchmark.systems.filter(pk=system_id).update(withdrawn=withdrawn) and not withdrawn:
        wake_worker(queue_scoring(benchmark))
    for follow in extensions.after_withdrawal:
        follow(benchmark)
