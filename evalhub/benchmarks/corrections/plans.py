"""A correction is planned first, so that a preview can say all that it does, and is then made whole or not at all."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import F

from evalhub.benchmarks.corrections.events import Effect, run_actions, sentences_of
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.models import Job
from metrics.errors import InputError

_CONFIRMATION_LENGTH = 12


@dataclass
class Correction:
    """A change that has been checked and described, and not yet made."""

    # What is corrected, such as "the column bleu".
    subject: str
    effects: list[Effect] = field(default_factory=list)
    # Runs after the effects' actions, which may still need what it removes.
    finish: Callable[[], object] | None = None
    # The keys of those that lack scores afterwards.
    columns_to_score: Sequence[int] = ()
    # The key of a system that was chosen by its label, which can pass to another between the preview and confirming.
    system_key: int | None = None

    @property
    def lines(self) -> list[str]:
        """The preview."""
        return sentences_of(self.effects)

    @property
    def confirmation(self) -> str:
        """A digest of the preview. Whoever sends it back has read what will really happen."""
        preview = json.dumps([self.subject, self.lines, self.system_key])
        return hashlib.sha256(preview.encode()).hexdigest()[:_CONFIRMATION_LENGTH]


Planner = Callable[[], Correction]


@dataclass
class Corrected:
    """A correction that has been made. The caller wakes a worker for its jobs, or runs them."""

    correction: Correction
    jobs: list[Job]


@transaction.atomic
def make_correction(benchmark: Benchmark | None, planner: Planner, confirmation: str | None = None) -> Corrected:
    """With a confirmation, only if the preview that it came with still holds. A suite has no benchmark."""
    row = Benchmark.objects.filter(pk=benchmark.pk) if benchmark else Benchmark.objects.none()
    if benchmark:
        # This locks the benchmark, and makes an upload that is being read meanwhile plan again.
        row.update(revision=F("revision") + 1)
        benchmark.refresh_from_db()
    correction = planner()
    if confirmation is not None and confirmation != correction.confirmation:
        raise InputError("What this would do has changed since you were asked. Nothing was done; look again.")

    run_actions(correction.effects)
    if correction.finish:
        correction.finish()
    remaining = row.first()
    jobs = kind_of(remaining).queue_scoring(remaining, correction.columns_to_score) if remaining else []
    return Corrected(correction, jobs)
