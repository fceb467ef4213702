"""Handing outputs to raters, and taking their answers."""

from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.models import Assignment, Campaign, Rater, Rating, Task
from metrics.errors import InputError

LEASE = timedelta(minutes=30)


def _lock(campaign: Campaign) -> Campaign:
    """One request at a time changes a campaign's tasks, or two raters could be given the last place on one."""
    return Campaign.objects.select_for_update().get(pk=campaign.pk)


@transaction.atomic
def next_assignment(campaign: Campaign, rater: Rater) -> Assignment | None:
    """The output that the rater holds, or else the first that needs a rater and that they have not rated."""
    _lock(campaign)
    now = timezone.now()
    if held := rater.assignments.filter(held_until__isnull=False).first():
        held.held_until = now + LEASE
        held.save()
        return held
    for lapsed in Assignment.objects.filter(held_until__lt=now, task__campaign=campaign):
        Assignment.objects.filter(pk=lapsed.pk).update(held_until=None)
        Task.objects.filter(pk=lapsed.task_id).update(taken=F("taken") - 1)
    rated = Assignment.objects.filter(task=OuterRef("pk"), rater=rater, finished__isnull=False)
    task = campaign.tasks.filter(~Exists(rated), taken__lt=campaign.raters_per_output).order_by("pk").first()
    if not task:
        return None
    Task.objects.filter(pk=task.pk).update(taken=F("taken") + 1)
    return Assignment.objects.update_or_create(task=task, rater=rater, defaults={"held_until": now + LEASE})[0]


@transaction.atomic
def submit(campaign: Campaign, rater: Rater, assignment_id: UUID, scores: Mapping[int, int]) -> bool:
    """Store a score for each criterion, by its key. Returns False if the rater had already answered otherwise.

    An answer that comes after its lease has lapsed is kept, even if the output then has one rater more than planned.
    """
    if not _lock(campaign).is_open:
        raise InputError("This campaign has closed, so that answer was not stored.")
    assignment = rater.assignments.select_related("task").filter(pk=assignment_id).first()
    if not assignment:
        raise InputError("That text was given to another browser, so the answer was not stored.")
    output = assignment.task.output_id
    if assignment.finished:
        return dict(rater.ratings.filter(output=output).values_list("criterion", "score")) == scores
    if not assignment.held_until:
        Task.objects.filter(pk=assignment.task_id).update(taken=F("taken") + 1)
    now = timezone.now()
    assignment.held_until, assignment.finished = None, now
    assignment.save()
    Rating.objects.bulk_create(
        Rating(criterion_id=criterion, rater=rater, output_id=output, score=score)
        for criterion, score in scores.items()
    )
    campaign.pool.criteria.update(revision=F("revision") + 1, first_rated=Coalesce("first_rated", Value(now)))
    return True
