"""Handing screens to raters, and taking their answers. One call does both, and can be repeated without harm."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Annotated, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field

from annotation.campaigns.find_best import add_round
from annotation.campaigns.schedule import rewind
from annotation.models import Assignment, Campaign, Kind, State, Task, Visit
from annotation.rating import checks, queries
from annotation.rating.protocols import Answer, Verdict
from annotation.rating.records import record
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


@transaction.atomic
def exchange(campaign: Campaign, who: Identity, submissions: Sequence[Submission], hold: int = HELD) -> Exchange:
    """Store the answers, and leave the rater holding `hold` screens, or as many as there are."""
    state, leases_lapsed = queries.lock(campaign)
    now, visit = timezone.now(), queries.find_visit(campaign, who.rater, who.visit)
    if state == State.CLOSED or (state == State.PAUSED and not visit):
        return Exchange(state, visit, [], [])
    if not visit:
        queries.add_visit(campaign, *who)
        visit = queries.find_visit(campaign, who.rater, who.visit)
    assert visit
    desk = _Desk(campaign, visit, now, [submission.id for submission in submissions])
    with queries.writes_together():
        receipts = list(map(desk.take, submissions))
        if quota := campaign.design.quota:
            hold = min(hold, quota - visit.answered)
        return Exchange(state, visit, receipts, desk.fill(max(hold, 0) if state == State.OPEN else 0, leases_lapsed))


def release(campaign: Campaign, held: Sequence[Assignment]) -> None:
    """End leases. The assignments stay, so that an answer which still comes can be stored."""
    if held:
        Assignment.objects.filter(pk__in=[assignment.pk for assignment in held]).update(held_until=None)
        tasks = [assignment.task for assignment in held if assignment.task]
        for task, count in Counter(task.pk for task in tasks).items():
            queries.add_slots(task, count)
        if tasks:
            rewind(campaign.pool_id, min(task.place for task in tasks))


class _Desk:
    """One rater's unanswered screens, while the campaign is locked."""

    def __init__(self, campaign: Campaign, visit: Visit, now: datetime, answered: Sequence[UUID]) -> None:
        self.campaign, self.visit, self.rater, self.now = campaign, visit, visit.rater, now
        self.assignments = {assignment.pk: assignment for assignment in queries.unanswered(campaign, self.rater)}
        # Read now, so that no read need come between the writes. Whatever moves a slot then forgets the task.
        self.upcoming = queries.open_tasks(campaign, self.rater, HELD)
        if repeated := set(answered) - self.assignments.keys():
            self.assignments |= self.rater.assignments.select_related("task").in_bulk(repeated)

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
            queries.update(self.visit, answered=self.visit.answered + 1)
            # An answer after its lease has lapsed is kept, even if the task then has one rater more than planned.
            if assignment.task_id and not assignment.held_until and not self.rater.excluded:
                queries.add_slots(assignment.task_id, -1)
                self.upcoming.clear()
        # The browser knows when the screen was in view; the server knows how long that can have been.
        seconds = min(assignment.seconds + submission.seconds, (self.now - assignment.handed).total_seconds())
        given |= {"revision": submission.revision, "seconds": seconds, "held_until": None}
        queries.update(assignment, **given, finished=assignment.finished or self.now)
        if assignment.task:
            record(self.campaign, assignment, assignment.task.outputs, replacing=correcting)
            queries.mark_changed(self.campaign.pool_id, self.now)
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

    def fill(self, hold: int, leases_lapsed: bool) -> list[Assignment]:
        hold *= not self.rater.excluded
        held = sorted((a for a in self.assignments.values() if a.held_until), key=lambda a: a.number)
        release(self.campaign, held[hold:])
        held = held[:hold]
        if aging := [a.pk for a in held if a.held_until and a.held_until < self.now + LEASE * 0.9]:
            Assignment.objects.filter(pk__in=aging).update(held_until=self.now + LEASE)
        if len(held) < hold:
            if leases_lapsed:
                self.upcoming.clear()
                lapsed = self.campaign.assignments.filter(held_until__lt=self.now)
                release(self.campaign, list(lapsed.select_related("task")))
                self.rater.refresh_from_db(fields=["place"])
            while len(held) < hold and (task := self._next_task()):
                held.append(self._hand_out(task))
            queries.update(self.rater, handed=self.rater.handed, place=self.rater.place)
        return held

    def _next_task(self) -> Task | None:
        while not (tasks := self.upcoming or queries.open_tasks(self.campaign, self.rater, 1)):
            if self.campaign.design.goal != "find-best" or not add_round(self.campaign):
                return None
            self.rater.refresh_from_db(fields=["place"])
        self.rater.place = tasks[0].place
        return tasks[0]

    def _hand_out(self, task: Task) -> Assignment:
        design, rater = self.campaign.design, self.rater
        rng = Random(f"{self.campaign.secret} {rater.pk} {rater.handed}")
        check = checks.make_check(design, rater, rng) if checks.is_due(design, rater) else None
        assignment = Assignment(campaign=self.campaign, rater=rater, number=rater.handed, handed=self.now)
        rater.handed += 1
        if check:
            assignment.kind, assignment.check_of = check
        else:
            queries.add_slots(task.pk, -1)
            del self.upcoming[:1]
            assignment.kind, assignment.task = Kind.WORK, task
            # Its page may still be open with half an answer, so a lapsed screen comes back as it was.
            if lapsed := next((a for a in self.assignments.values() if a.task_id == task.pk), None):
                queries.update(lapsed, number=assignment.number, held_until=self.now + LEASE)
                return lapsed
        count = len(check[1]["texts"] if check else task.outputs)
        assignment.order, assignment.held_until = rng.sample(range(count), count), self.now + LEASE
        queries.insert(assignment)
        return assignment
