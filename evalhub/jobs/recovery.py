"""Puts right what a lost worker or a lost message leaves behind. The rows say what should be happening."""

from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from evalhub.jobs.celery_app import PIECE_TASK, send
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job, Piece, State, live_workers, silent_since

_MOST_WORKERS_LOST = 3


def recover(*, resend_all: bool = False) -> None:
    """Requeue the jobs whose worker has gone silent, and send again the messages that may be lost.

    Those are the ones that have waited long, or with `resend_all` every one.
    """
    silent = silent_since()
    _requeue_lost_jobs(silent)
    _requeue_stalled_jobs(silent)
    _resend(sent_before=timezone.now() if resend_all else silent)


def give_jobs_back(holder: str) -> None:
    """Requeue a stopping worker's jobs at once: it may be killed before a slow batch reaches its next report."""
    # As if they had waited long, so that the next recovery on any host sends them.
    _running_jobs_held(Q(holder=holder)).update(state=State.QUEUED, touched=silent_since())


def _running_jobs_held(condition: Q) -> QuerySet[Job]:
    """The jobs where the holder of the job itself, or of one of its pieces, meets the condition."""
    held_pieces = Piece.objects.unfinished().exclude(holder="").filter(condition, job=OuterRef("pk"))
    held_whole = Q(condition, distributed=False)
    held_in_part = Q(Exists(held_pieces), distributed=True)
    return Job.objects.filter(held_whole | held_in_part, state=State.RUNNING)


def _requeue_lost_jobs(silent: datetime) -> None:
    lost = _running_jobs_held(Q(touched__lt=silent))
    lost.filter(workers_lost__gte=_MOST_WORKERS_LOST - 1).update(
        state=State.FAILED,
        error=f"Its worker died {_MOST_WORKERS_LOST} times while running it, perhaps for lack of memory.",
        finished=timezone.now(),
    )
    lost.update(state=State.QUEUED, workers_lost=F("workers_lost") + 1, touched=silent)


def _requeue_stalled_jobs(silent: datetime) -> None:
    """A worker ended between two pieces, a backup left the pieces out, or only a command is there to do them."""
    has_sent_pieces = Exists(Piece.objects.unfinished().filter(job=OuterRef("pk"), sent=True))
    has_workers = Exists(live_workers().filter(queue=OuterRef("queue")))
    quiet = Job.objects.filter(state=State.RUNNING, distributed=True, touched__lt=silent)
    quiet.filter(~has_sent_pieces | ~has_workers).update(state=State.QUEUED)


def _resend(sent_before: datetime) -> None:
    jobs = Job.objects.filter(state=State.QUEUED, touched__lte=sent_before)
    for job in list(jobs.order_by("pk")):
        # Every worker recovers, and only one's conditional UPDATE matches.
        if jobs.filter(pk=job.pk).update(touched=timezone.now()):
            wake_worker([job])

    pieces = Piece.objects.waiting().filter(touched__lte=sent_before)
    wanted = pieces.filter(job__in=Job.objects.filter(state=State.RUNNING, distributed=True))
    for piece_id, queue in list(wanted.values_list("pk", "job__queue")):
        if pieces.filter(pk=piece_id).update(touched=timezone.now()):
            send(PIECE_TASK, piece_id, queue)
