"""Handing screens to raters, and taking their answers. One call does both, and can be repeated without harm."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Annotated, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel, Field

from annotation.campaigns.find_best import add_round
from annotation.campaigns.schedule import rewind
from annotation.models import Assignment, Campaign, Kind, Rater, State, Task, Visit
from annotation.rating import checks
from annotation.rating.protocols import Answer, Verdict
from annotation.rating.records import mark_changed, record
from annotation.rating.screens import texts_of
from metrics.errors import InputError

LEASE = timedelta(minutes=30)
# The screen in view, and the next.
HELD = 2
LONGEST_COMMENT = 2000
_ALREADY_ANSWERED = "You had already answered that one, perhaps in another tab. That answer stands."


class Identity(NamedTuple):
    rater: str
    visit: str = ""
    study: str = ""


class Submission(BaseModel):
    id: UUID
    revision: int = Field(1, ge=1, lt=2**31)
    answers: dict[str, Answer]
    seconds: float = Field(0, ge=0, allow_inf_nan=False)
    comment: Annotated[str, Field(max_length=LONGEST_COMMENT, pattern=r"^[^\x00]*$")] = ""
    flagged: bool = False


@dataclass
class Receipt:
    id: UUID
    # As stored.
    revision: int
    # Why this answer is not the stored one.
    problem: str | None = None


@dataclass
class Exchange:
    state: str
    visit: Visit | None
    receipts: list[Receipt]
    held: list[Assignment]


def lock(campaign: Campaign) -> str:
    """One request at a time changes a campaign's slots, or two raters could be given the last. Returns its state."""
    return Campaign.objects.select_for_update().values_list("state", flat=True).get(pk=campaign.pk)


def find_visit(campaign: Campaign, who: Identity) -> Visit | None:
    visits = Visit.objects.filter(rater__pool=campaign.pool_id, rater__key=who.rater, key=who.visit)
    return next(iter(visits.select_related("rater")), None)


@transaction.atomic
def exchange(campaign: Campaign, who: Identity, submissions: Sequence[Submission], hold: int = HELD) -> Exchange:
    """Store the answers, and leave the rater holding `hold` screens, or as many as there are."""
    state, now, visit = lock(campaign), timezone.now(), find_visit(campaign, who)
    if state == State.CLOSED or (state == State.PAUSED and not visit):
        return Exchange(state, visit, [], [])
    if not visit:
        rater = Rater.objects.get_or_create(pool_id=campaign.pool_id, key=who.rater)[0]
        visit = Visit.objects.create(rater=rater, key=who.visit, study=who.study)
    desk = _Desk(campaign, visit, now, [submission.id for submission in submissions])
    receipts = list(map(desk.take, submissions))
    if quota := campaign.design.quota:
        hold = min(hold, quota - visit.answered)
    return Exchange(state, visit, receipts, desk.fill(max(hold, 0) if state == State.OPEN else 0))


def release(campaign: Campaign, held: Sequence[Assignment]) -> None:
    """End leases. The assignments stay, so that an answer which still comes can be stored."""
    if held:
        Assignment.objects.filter(pk__in=[assignment.pk for assignment in held]).update(held_until=None)
        tasks = [assignment.task for assignment in held if assignment.task]
        for task, count in Counter(task.pk for task in tasks).items():
            Task.objects.filter(pk=task).update(free=F("free") + count)
        if tasks:
            rewind(campaign.pool_id, min(task.place for task in tasks))


def open_tasks(campaign: Campaign, rater: Rater | None) -> QuerySet[Task]:
    tasks = Task.objects.filter(campaign=campaign, free__gt=0).order_by("place")
    if not rater:
        return tasks
    met = Assignment.objects.filter(Q(finished__isnull=False) | Q(held_until__isnull=False), task=OuterRef("pk"))
    return tasks.filter(~Exists(met.filter(rater=rater)), place__gte=rater.place)


class _Desk:
    """One rater's unanswered screens, while the campaign is locked."""

    def __init__(self, campaign: Campaign, visit: Visit, now: datetime, answered: Sequence[UUID]) -> None:
        self.campaign, self.visit, self.rater, self.now = campaign, visit, visit.rater, now
        own = Assignment.objects.filter(rater=self.rater).select_related("task")
        self.assignments = {assignment.pk: assignment for assignment in own.filter(finished__isnull=True)}
        if repeated := set(answered) - self.assignments.keys():
            self.assignments |= {assignment.pk: assignment for assignment in own.filter(pk__in=repeated)}

    def take(self, submission: Submission) -> Receipt:
        if not (assignment := self.assignments.get(submission.id)):
            return Receipt(submission.id, 0, "That text was given to another browser, so the answer was not stored.")
        try:
            verdicts = self._verdicts(assignment, submission)
        except InputError as error:
            return Receipt(assignment.pk, assignment.revision, f"That answer was not stored. {error}")
        given = {"verdicts": verdicts, "comment": submission.comment, "flagged": submission.flagged}
        if submission.revision <= assignment.revision:
            same = all(getattr(assignment, name) == value for name, value in given.items())
            return Receipt(assignment.pk, assignment.revision, None if same else _ALREADY_ANSWERED)

        correcting = bool(assignment.finished)
        if not correcting:
            self.visit.answered += 1
            Visit.objects.filter(pk=self.visit.pk).update(answered=self.visit.answered)
            # An answer after its lease has lapsed is kept, even if the task then has one rater more than planned.
            if assignment.task_id and not assignment.held_until and not self.rater.excluded:
                Task.objects.filter(pk=assignment.task_id).update(free=F("free") - 1)
        # The browser knows when the screen was in view; the server knows how long that can have been.
        seconds = min(assignment.seconds + submission.seconds, (self.now - assignment.handed).total_seconds())
        given |= {"revision": submission.revision, "seconds": seconds, "held_until": None}
        given |= {"finished": assignment.finished or self.now}
        vars(assignment).update(given)
        Assignment.objects.filter(pk=assignment.pk).update(**given)
        if assignment.task:
            record(self.campaign, assignment, assignment.task.outputs, replacing=correcting)
            mark_changed(self.campaign.pool_id)
        return Receipt(assignment.pk, assignment.revision)

    def _verdicts(self, assignment: Assignment, submission: Submission) -> dict[str, Verdict]:
        design = self.campaign.design
        if submission.answers.keys() != self.campaign.criterion_keys.keys():
            raise InputError("Please answer every question.")
        texts = texts_of(assignment) if design.asking.marks else [""] * len(assignment.order)
        return {
            rubric.name: design.asking.verdict(rubric, submission.answers[rubric.name], texts, assignment.order)
            for rubric in design.rubrics
        }

    def fill(self, hold: int) -> list[Assignment]:
        hold *= not self.rater.excluded
        held = sorted((a for a in self.assignments.values() if a.held_until), key=lambda a: a.number)
        release(self.campaign, held[hold:])
        held = held[:hold]
        if aging := [a.pk for a in held if a.held_until and a.held_until < self.now + LEASE * 0.9]:
            Assignment.objects.filter(pk__in=aging).update(held_until=self.now + LEASE)
        if len(held) < hold:
            leases = Assignment.objects.filter(campaign=self.campaign, held_until__lt=self.now)
            if leases.exists():
                release(self.campaign, list(leases.select_related("task")))
                self.rater.refresh_from_db(fields=["place"])
            while len(held) < hold and (task := self._next_task()):
                held.append(self._hand_out(task))
            Rater.objects.filter(pk=self.rater.pk).update(handed=self.rater.handed, place=self.rater.place)
        return held

    def _next_task(self) -> Task | None:
        while not (task := open_tasks(self.campaign, self.rater).first()):
            if self.campaign.design.goal != "find-best" or not add_round(self.campaign):
                return None
            self.rater.refresh_from_db(fields=["place"])
        self.rater.place = task.place
        return task

    def _hand_out(self, task: Task) -> Assignment:
        design, rater = self.campaign.design, self.rater
        rng = Random(f"{self.campaign.secret} {rater.pk} {rater.handed}")
        check = checks.make_check(design, rater, rng) if checks.is_due(design, rater) else None
        assignment = Assignment(campaign=self.campaign, rater=rater, number=rater.handed, handed=self.now)
        rater.handed += 1
        if check:
            assignment.kind, assignment.check_of = check
        else:
            Task.objects.filter(pk=task.pk).update(free=F("free") - 1)
            assignment.kind, assignment.task = Kind.WORK, task
            # Its page may still be open with half an answer, so a lapsed screen comes back as it was.
            if lapsed := next((a for a in self.assignments.values() if a.task_id == task.pk), None):
                lapsed.number, lapsed.held_until = assignment.number, self.now + LEASE
                lapsed.save(update_fields=["number", "held_until"])
                return lapsed
        count = len(check[1]["texts"] if check else task.outputs)
        assignment.order, assignment.held_until = rng.sample(range(count), count), self.now + LEASE
        assignment.save(force_insert=True)
        return assignment
