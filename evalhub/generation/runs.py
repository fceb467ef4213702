"""Starting runs. Whatever can be refused is refused here, before there is a job."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.names import check_system_name
from evalhub.generation.kinds import generating_kind
from evalhub.generation.models import Run
from evalhub.jobs.control import retry
from evalhub.jobs.models import Job
from evalhub.jobs.queues import MODEL_QUEUE
from generators.recipe import Settings
from metrics.errors import InputError

MOST_SYSTEMS = 50
LONGEST_JOB_TITLE = 200
_LARGEST_SEED = 2**31 - 1


def swept(sweep: Mapping[str, Sequence[Any]]) -> dict[str, Settings]:
    """Each combination of the options' values, by the end of its system's name."""
    count = 1
    for option, values in sweep.items():
        if not values:
            raise InputError(f"The sweep has no values for {option}.")
        count *= len(values)
        if count > MOST_SYSTEMS:
            raise InputError(f"A sweep may make {MOST_SYSTEMS} systems at most.")
    variants = {}
    for combination in product(*sweep.values()):
        settings = dict(zip(sweep, combination, strict=True))
        # A model's folder goes by its own name.
        ending = " ".join(f"{option}={Path(str(value)).name}" for option, value in settings.items())
        variants[ending] = settings
    if len(variants) < count:
        raise InputError("Two values of the sweep would give their systems the same name.")
    return variants


def check_request(settings: Settings, seed: int) -> None:
    """Refuse what no database could store."""
    if not 0 <= seed <= _LARGEST_SEED:
        raise InputError(f"The seed must be from 0 to {_LARGEST_SEED}.")
    if any("\0" in str(value) for value in settings.values()):
        raise InputError("An option may not hold a NUL character.")


def queue_run(run: Run, title: str) -> Run:
    """Store it, with its job."""
    job_kind = generating_kind(run.benchmark).generation_job
    run.job = Job.objects.create(
        benchmark=run.benchmark, kind=job_kind, queue=MODEL_QUEUE, title=title[:LONGEST_JOB_TITLE]
    )
    run.save()
    return run


def start_runs(
    benchmark: Benchmark,
    generator: str,
    settings: Settings,
    *,
    system: str = "",
    variants: Mapping[str, Settings] | None = None,
    limit: int | None = None,
    seed: int = 0,
    new_version: bool = False,
    by_operator: bool = False,
) -> list[Run]:
    """A run for each variant, or none. A request that was made before gets its run again, resumed if it had stopped."""
    kind = generating_kind(benchmark)
    wanted = []
    # Without a sweep there is one variant, which changes nothing.
    variants = variants or {"": {}}
    for ending, changes in variants.items():
        run_settings = settings | changes
        try:
            run_seed = int(run_settings.pop("seed", seed))
        except (TypeError, ValueError):
            raise InputError("The seed must be a whole number.") from None
        check_request(run_settings, run_seed)
        name = f"{system.strip() or generator} {ending}".strip()
        run = kind.make_run(benchmark, generator, run_settings, limit=limit, by_operator=by_operator)
        check_system_name(name)
        run.name = name
        run.seed = run_seed
        wanted.append(run)
    with transaction.atomic():
        # Of two equal requests at once, the second must find the first one's run.
        Benchmark.objects.select_for_update().get(pk=benchmark.pk)
        return [_resumed(run, new_version) or queue_run(run, f"Generating {run.name}") for run in wanted]


def _resumed(run: Run, new_version: bool) -> Run | None:
    """The stored run that does the same, if there is one. Otherwise the run's name must be free."""
    namesakes = list(run.benchmark.runs.filter(name=run.name, trial__isnull=True).select_related("job"))
    for other in namesakes:
        if (other.identity, other.item_count) == (run.identity, run.item_count):
            if other.job and other.job.can_retry:
                # The same models may have moved to another folder.
                Run.objects.filter(pk=other.pk).update(settings=run.settings)
                retry(other.job)
            return other
    has_system = run.benchmark.systems.filter(name=run.name).exists()
    will_have_system = bool(waiting_jobs(namesakes))
    if (has_system or will_have_system) and not new_version:
        raise InputError(
            f"There is already a system {run.name!r}, made in another way. "
            "Give this one another name, or ask for a new version (--new-version)."
        )
    return None


def waiting_jobs(runs: Sequence[Run]) -> list[Job]:
    """The runs' jobs that are queued or running."""
    return [run.job for run in runs if run.job and run.job.is_active]
