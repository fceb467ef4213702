"""A job in pieces. The worker that has the job does them in order, and idle workers elsewhere take some from the end.

The pieces never depend on how many workers there are, so neither does the result.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from evalhub.common.outages import is_outage
from evalhub.jobs.attempts import Attempt, Stopped, place
from evalhub.jobs.control import silence
from evalhub.jobs.failures import explain
from evalhub.jobs.handlers import Work, handler_for
from evalhub.jobs.models import Job, Piece, State
from metrics.disk_cache import cache_key

logger = logging.getLogger(__name__)

_WAIT_SECONDS = 0.05


def share(
    attempt: Attempt, specs: Sequence[Any], work: Work, waiting: Callable[[], None]
) -> Iterator[tuple[Any, bytes]]:
    """Each piece with its result, whoever did it. Pieces that an earlier attempt finished are not done again."""
    if len(specs) < 2:
        yield from ((spec, work(spec)) for spec in specs)
        return
    pieces, by_key = attempt.job.pieces, {cache_key(spec).hex(): spec for spec in specs}
    for stale in set(pieces.values_list("key", flat=True)) - by_key.keys():
        pieces.filter(key=stale).delete()
    pieces.filter(holder=Piece.OWNER, result=None).update(holder="")
    Piece.objects.bulk_create([Piece(job=attempt.job, key=key, spec=spec) for key, spec in by_key.items()], 200, True)
    while by_key:
        for key in list(by_key):
            own = pieces.filter(key=key)
            free = own.filter(holder="") | own.filter(result=None, touched__lt=timezone.now() - silence())
            if free.update(holder=Piece.OWNER):
                if result := work(by_key[key]):
                    own.update(result=result)
                # A job that gets somewhere is not what kills its workers.
                attempt.update(workers_lost=0, outages=0)
                yield by_key.pop(key), result
            elif (stored := own.values_list("result", flat=True).first()) is not None:
                yield by_key.pop(key), bytes(stored)
        if by_key:
            waiting()
            time.sleep(_WAIT_SECONDS)


class _Helping(Attempt):
    """It keeps its piece alive, and leaves the job's row to the job's own worker."""

    piece: QuerySet[Piece] = Piece.objects.none()

    def update(self, **fields: Any) -> bool:
        return bool(self.piece.filter(job__state__in=[State.RUNNING, State.QUEUED]).update(touched=timezone.now()))

    def beat(self) -> None:
        self.update()
        Job.objects.filter(pk=self.job.pk).update(seconds=F("seconds") + settings.HEARTBEAT_SECONDS)


def help_out(queue: str, may_go_on: Callable[[], bool], given_up: set[tuple[int, int]]) -> None:
    """Do open pieces of one job. A job at which it fails is added to `given_up`, for its own worker to report."""
    running = Job.objects.filter(state=State.RUNNING, queue=queue, pieces__holder="").exclude(place=place())
    jobs = (job for job in running.distinct().order_by("pk") if (job.pk, job.attempt) not in given_up)
    if not (job := next(jobs, None)):
        return
    attempt, free = _Helping(job), job.pieces.filter(holder="", job__state=State.RUNNING)
    try:
        piece_worker = handler_for(job).piece_worker
        assert piece_worker
        work = piece_worker(attempt)
        with attempt.beating():
            while may_go_on() and (piece := free.order_by("pk").last()):
                if Piece.objects.filter(pk=piece.pk, holder="").update(holder=place(), touched=timezone.now()):
                    attempt.piece = Piece.objects.filter(pk=piece.pk, holder=place(), result=None)
                    attempt.piece.update(result=work(piece.spec))
    except (Exception, Stopped) as error:
        if isinstance(error, Exception):
            logger.warning("Stopped helping with job %s: %s", job.pk, error if is_outage(error) else explain(error))
        given_up.add((job.pk, job.attempt))
        # Not open again, or every helper that starts afresh would fail at it in turn.
        attempt.piece.update(holder="given back", touched=timezone.now() - silence())
