"""A job that is split into pieces, which can be done in any order and by any process.

The pieces never depend on how many workers there are, so neither does the result.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from typing import Any, Generic, TypeVar

from django.db import transaction

from evalhub.jobs.attempts import Attempt
from evalhub.jobs.handlers import JobHandler
from evalhub.jobs.models import Piece
from metrics.disk_cache import cache_key

_ROWS_AT_ONCE = 200
# The JSON that describes one piece.
SpecT = TypeVar("SpecT")


class Outdated(Exception):
    """What the job had planned on has been edited or deleted, so it must be planned again."""


class SplitJob(ABC, Generic[SpecT]):
    """The steps of such a job. Each must be idempotent.

    Each step may run in another process, so what passes between them goes through the database. An instance only
    keeps what is slow to load, such as texts and models, for the next piece that its process gets.
    """

    def __init__(self, attempt: Attempt) -> None:
        # It is replaced for each piece that comes as a task of its own.
        self.attempt = attempt

    @abstractmethod
    def plan(self) -> Sequence[SpecT]:
        """The pieces that are still to be done."""

    def is_short(self, specs: Sequence[SpecT]) -> bool:
        """Whether all of them together are no more work than one piece may be. One task then does the whole job."""
        return len(specs) <= 1

    @abstractmethod
    def do(self, spec: SpecT) -> bytes:
        """Do one piece, and return what later steps need of it. They find that in `Piece.result`."""

    @abstractmethod
    def finish(self) -> None:
        """Called once all pieces are done. It fails the job by raising."""

    def close(self) -> None:
        """Called when this process has no more use for the instance."""


class SplitJobHandler(JobHandler):
    """Its `run` does the pieces one after another, as a command needs. A worker sends them out as tasks instead."""

    def __init__(self, job_class: type[SplitJob[Any]]) -> None:
        super().__init__(self._run_here)
        self.job_class = job_class

    def _run_here(self, attempt: Attempt) -> None:
        while True:
            try:
                with closing(self.job_class(attempt)) as work:
                    plan_pieces(work)
                    finish_pieces_here(work)
                return
            except Outdated as change:
                log_replanning(attempt, change)


def plan_pieces(work: SplitJob[SpecT]) -> Sequence[SpecT]:
    """Plan the job, and store a row for each piece. The results that an earlier attempt left for them are kept."""
    attempt = work.attempt
    attempt.update_or_stop(failures={})
    specs = work.plan()
    by_key = {cache_key(spec).hex(): spec for spec in specs}
    pieces = attempt.job.pieces
    with transaction.atomic():
        attempt.update_or_stop()
        # The others get new rows, so that an earlier attempt's messages and workers find nothing under their ids.
        kept = set(pieces.with_data().values_list("key", flat=True)) & by_key.keys()
        pieces.exclude(key__in=kept).delete()
        new = [Piece(job=attempt.job, key=key, spec=spec) for key, spec in by_key.items() if key not in kept]
        Piece.objects.bulk_create(new, batch_size=_ROWS_AT_ONCE)
    return specs


def do_piece(work: SplitJob[Any], piece: Piece) -> None:
    """Do a piece and store its result."""
    result = work.do(piece.spec)
    # A job that gets somewhere is not what kills its workers.
    work.attempt.update(workers_lost=0, outages=0)
    Piece.objects.filter(pk=piece.pk).update(result=result)


def finish_pieces_here(work: SplitJob[Any]) -> None:
    """Do all that is left of a planned job in this process."""
    for piece in work.attempt.job.pieces.unfinished():
        do_piece(work, piece)
    # A later attempt may have replaced the pieces, and their results would then not be all there.
    work.attempt.update_or_stop()
    work.finish()


def log_replanning(attempt: Attempt, change: Outdated) -> None:
    """Tell the user why the job's progress starts again."""
    attempt.log(f"{change} Going on with what is stored now.")
