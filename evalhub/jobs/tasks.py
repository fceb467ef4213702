"""The two Celery tasks: one begins a job, and one does a piece. Neither ever waits for another task."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from billiard.pool import EX_RECYCLE
from celery import Task
from django.db import close_old_connections
from django.utils import timezone

from evalhub.common.outages import is_outage
from evalhub.jobs import loaded
from evalhub.jobs.attempts import Attempt, worker_name
from evalhub.jobs.celery_app import JOB_TASK, PIECE_TASK, app
from evalhub.jobs.control import wake_worker
from evalhub.jobs.failures import damaged
from evalhub.jobs.handlers import handler_for
from evalhub.jobs.models import Job, Piece, State
from evalhub.jobs.pieces import (
    Outdated,
    SplitJobHandler,
    do_piece,
    finish_pieces_here,
    log_replanning,
    plan_pieces,
)
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.jobs.runner import announce, claim_job, mark_done, running
from evalhub.jobs.turns import send_next_pieces

logger = logging.getLogger(__name__)


@app.task(name=JOB_TASK, bind=True)
def job_task(task: "Task[Any, None]", job_id: int) -> None:
    """Claim a queued job. Send out its first pieces, or do it whole if it is short or cannot be split."""
    with _task_scope(task):
        job = claim_job(job_id, holder=str(task.request.hostname))
        if not job:
            return
        attempt = Attempt(job)
        with running(attempt), _replanning(attempt):
            loaded.make_room(job.queue)
            handler = handler_for(job)
            if isinstance(handler, SplitJobHandler):
                _begin_split_job(handler, attempt)
            else:
                handler.run(attempt)
                mark_done(attempt)
        _follow_up(job)


@app.task(name=PIECE_TASK, bind=True)
def piece_task(task: "Task[Any, None]", piece_id: int) -> None:
    """Claim a piece and do it. Whoever does the last one also finishes the job."""
    with _task_scope(task):
        piece = _claim_piece(piece_id, holder=str(task.request.hostname))
        if not piece:
            return
        attempt = Attempt(piece.job, piece=piece)
        with running(attempt), _replanning(attempt):
            attempt.update_or_stop(place=worker_name())
            send_next_pieces(piece.job)
            _continue_split_job(attempt, piece)
        _follow_up(piece.job)


def _begin_split_job(handler: SplitJobHandler, attempt: Attempt) -> None:
    with ExitStack() as cleanup:
        work = cleanup.enter_context(closing(handler.job_class(attempt)))
        specs = plan_pieces(work)
        if attempt.job.pieces.unfinished().exists() and not work.is_short(specs):
            attempt.update_or_stop(distributed=True, holder="")
            cleanup.pop_all()
            loaded.keep(work)
            send_next_pieces(attempt.job)
            return
        finish_pieces_here(work)
    mark_done(attempt)


def _claim_piece(piece_id: int, holder: str) -> Piece | None:
    """None if its message has come twice, or its job has been cancelled or queued again since."""
    waiting = Piece.objects.waiting().filter(pk=piece_id)
    wanted = waiting.filter(job__state=State.RUNNING, job__distributed=True)
    piece = wanted.select_related("job__benchmark").first()
    if not piece or not waiting.update(holder=holder, touched=timezone.now()):
        return None
    piece.holder = holder
    return piece


def _continue_split_job(attempt: Attempt, piece: Piece) -> None:
    handler = handler_for(attempt.job)
    assert isinstance(handler, SplitJobHandler)
    with ExitStack() as cleanup:
        work = cleanup.enter_context(closing(loaded.take(handler.job_class, attempt)))
        do_piece(work, piece)
        if not _claim_last_step(attempt, piece.holder):
            cleanup.pop_all()
            loaded.keep(work)
            send_next_pieces(attempt.job)
            return
        work.finish()
    mark_done(attempt)


def _claim_last_step(attempt: Attempt, holder: str) -> bool:
    if attempt.job.pieces.unfinished().exists():
        return False
    # Two workers may end the last two pieces together, and only one's conditional UPDATE matches.
    return bool(attempt.row.filter(distributed=True).update(distributed=False, holder=holder))


@contextmanager
def _replanning(attempt: Attempt) -> Iterator[None]:
    """An outdated job is queued again, which also stops the pieces that other workers have in hand."""
    try:
        yield
    except Outdated as change:
        log_replanning(attempt, change)
        attempt.update(state=State.QUEUED)
        wake_worker([attempt.job])


def _follow_up(job: Job) -> None:
    if _needs_new_process(job.queue):
        # A fresh process may well succeed, so the job gets one more try.
        affected = Job.objects.filter(pk=job.pk, attempt=job.attempt, state__in=[State.RUNNING, State.FAILED])
        first_time = affected.filter(tried_afresh=False)
        if first_time.update(state=State.QUEUED, error="", finished=None, tried_afresh=True):
            wake_worker([job])
    else:
        announce(Job.objects.filter(pk=job.pk))


def _needs_new_process(queue: str) -> bool:
    """The default queue's workers are threads, and load no model."""
    return queue == MODEL_QUEUE and damaged.is_set()


@contextmanager
def _task_scope(task: "Task[Any, None]") -> Iterator[None]:
    """What comes before and after every task."""
    close_old_connections()
    try:
        yield
        loaded.release_unneeded()
    except Exception as error:
        # Either way the rows go silent, and recovery takes it from there.
        if is_outage(error):
            logger.warning("%s waits for the database: %s", task.name, error)
        else:
            damaged.set()
            logger.exception("%s failed outside its job", task.name)
    finally:
        delivery = task.request.delivery_info or {}
        if _needs_new_process(str(delivery["routing_key"])):
            logger.warning("The model process ends, to be rid of what that error left behind. Celery starts another.")
            sys.exit(EX_RECYCLE)
