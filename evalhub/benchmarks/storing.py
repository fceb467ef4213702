"""Storing a planned upload, whole or not at all."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import IntegrityError, transaction
from django.db.models import F

from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.jobs.models import Job
from metrics.errors import InputError

_TRIES = 20


@dataclass
class Outcome:
    """What became of an upload. The caller wakes a worker for its jobs, or runs them."""

    plan: Plan
    benchmark: Benchmark | None
    stored: bool = False
    jobs: list[Job] = field(default_factory=list)


def carry_out(benchmark: Benchmark | None, planner: Callable[[], Plan], *, dry_run: bool = False) -> Outcome:
    """Plan an upload and store it in one transaction, with the jobs that score it."""
    for _ in range(_TRIES):
        if benchmark:
            benchmark.refresh_from_db()
        plan = planner()
        if dry_run or not plan.store:
            return Outcome(plan, benchmark)
        try:
            with transaction.atomic():
                if benchmark and not _claim_next_revision(benchmark):
                    continue
                changed = plan.store()
                column_keys = None if plan.needs_scoring else plan.columns_to_score
                jobs = kind_of(changed).queue_scoring(changed, column_keys)
                return Outcome(plan, changed, stored=True, jobs=jobs)
        except IntegrityError:
            # Two new benchmarks raced for one name; planning again says so.
            if benchmark:
                raise
    raise InputError("Other uploads kept changing this benchmark. Nothing was stored; try again.")


def _claim_next_revision(benchmark: Benchmark) -> bool:
    """False if another upload has been stored since this one was planned. Reading files holds no lock."""
    unchanged = Benchmark.objects.filter(pk=benchmark.pk, revision=benchmark.revision)
    return unchanged.update(revision=F("revision") + 1) > 0
