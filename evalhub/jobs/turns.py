"""Sends a job's pieces to the broker a few at a time. A queue is served in order, so its jobs then take turns."""

from django.utils import timezone

from evalhub.jobs.celery_app import PIECE_TASK, send
from evalhub.jobs.models import Job, Piece, live_workers
from evalhub.jobs.queues import MODEL_QUEUE

# A model worker that turns to another job may have to load another model, which a longer turn makes rarer.
MODEL_PIECES_PER_TURN = 4


def send_next_pieces(job: Job) -> None:
    """Call this whenever a piece of the job has been claimed or finished."""
    unsent = job.pieces.unfinished().filter(sent=False)
    for piece_id in unsent.values_list("pk", flat=True)[: _room_for_pieces(job)]:
        # Two workers may be at this step, and only one's conditional UPDATE matches.
        if Piece.objects.filter(pk=piece_id, sent=False).update(sent=True, touched=timezone.now()):
            send(PIECE_TASK, piece_id, job.queue)


def _room_for_pieces(job: Job) -> int:
    names = set(live_workers().filter(queue=job.queue).values_list("place", flat=True))
    workers = max(len(names), 1)
    if job.queue == MODEL_QUEUE:
        # The next turn joins the queue as the last piece of this one leaves it, so that no worker runs dry.
        if job.pieces.waiting().exists():
            return 0
        return workers * MODEL_PIECES_PER_TURN
    # One piece uses all of a worker's cores, and its other threads are for other jobs. But the broker may give a piece
    # to a worker that has one already, so several workers need some to spare.
    spare = workers - 1
    under_way = job.pieces.unfinished().filter(sent=True).count()
    return max(workers + spare - under_way, 0)
