"""Doing runs in a command's own process."""

from evalhub.benchmarks.scoring_jobs import SCORING_JOB
from evalhub.generation.models import Run
from evalhub.generation.runs import waiting_jobs
from evalhub.jobs.models import ACTIVE
from evalhub.jobs.waiting import finish_here, score_here


def finish_runs(runs: list[Run]) -> list[Run]:
    """Run them in this process, and then the scoring that they leave."""
    finish_here(waiting_jobs(runs))
    for run in runs:
        run.refresh_from_db()
    scoring = runs[0].benchmark.jobs.filter(kind=SCORING_JOB, state__in=ACTIVE)
    score_here(list(scoring.order_by("pk")))
    return runs
