from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.control import wake_worker
from evalhub.scoring.columns import queue_scoring
from metrics.language import language_code


@transaction.atomic
def change_settings(benchmark: Benchmark, **fields: str | bool) -> None:
    """Set any of description, language, public and hide_references."""
    language = benchmark.language
    if "language" in fields:
        fields["language"] = language_code(str(fields["language"]))
    Benchmark.objects.filter(pk=benchmark.pk).update(**fields)
    benchmark.refresh_from_db()
    if benchmark.language != language:
        # Default models follow the language.
        benchmark.columns.update(pins={})
        wake_worker(queue_scoring(benchmark))


@transaction.atomic
def set_withdrawn(benchmark: Benchmark, system_id: int, withdrawn: bool) -> None:
    if benchmark.systems.filter(pk=system_id).update(withdrawn=withdrawn) and not withdrawn:
        wake_worker(queue_scoring(benchmark))
