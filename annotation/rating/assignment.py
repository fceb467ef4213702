"""Handing screens to raters, and taking their answers. One call does both, and can be repeated without harm."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field

from annotation.campaigns.crowd import Identity
from annotation.campaigns.find_best import add_round
from annotation.design import LARGEST_INTEGER
from annotation.models import Assignment, Campaign, Rater, Screen, State, Visit
from annotation.protocols.answers import Answer, Verdicts
from annotation.screens import checks, queries
from annotation.screens.content import texts_of
from annotation.screens.records import record
from annotation.screens.slots import release
from metrics.errors import InputError

LEASE = timedelta(minutes=30)
# A lease is renewed only once it is so old, which saves most answers a write.
_RENEWED_AFTER = timedelta(minutes=3)
# The screen in view, and the next.
HELD = 2
LONGEST_COMMENT = 2000
_ALREADY_ANSWERED = "You had already answered that one, perhaps in another tab. That answer stands."
_NOT_THEIRS = "That text was given to another browser, so the answer was not stored."


class Submission(BaseModel):
    """A rater's answers to one screen."""

    # The assignment's.
    id: UUID
    # 1 for the first answer, and one more for each correction.
    revision: int = Field(1, ge=1, le=LARGEST_INTEGER)
    # By the criterion's name.
    answers: dict[str, Answer]
    # How long the screen was in view since the last revision.
    seconds: float = Field(0, ge=0, allow_inf_nan=False)
    comment: Annotated[str, Field(max_length=LONGEST_COMMENT, pattern=r"^[^\x00]*$")] = ""
    flagged: bool = False


@dataclass
class Receipt:
    """It tells the page that a submission need not be sent again."""

    id: UUID
    # As stored.
    revision: int
    # Why this answer is not the stored one.
    problem: str | None = None


@dataclass
class Exchange:
    """Where a rater stands after a call."""

    state: str
    # None for a newcomer to a campaign that is not open.
    visit: Visit | None
    receipts: list[Receipt]
    held: list[Assignment]


@transaction.atomic
def exchange(campaign: Campaign, who: Identity, submissions: Sequence[Submission], hold: int = HELD) -> Exchange:
    """Store the answers, and leave the rater holding `hold` screens, or as many as there are."""
    state, leases_lapsed = queries.lock(campaign)
    visit = queries.find_visit(campaign, who.rater, who.visit)
    if state == State.CLOSED or (state == State.PAUSED and not visit):
        return Exchange(state, visit, receipts=[], held=[])
    if not visit:
        rater, _ = Rater.objects.get_or_create(pool_id=campaign.pool_id, key=who.rater)
        visit = Visit.objects.create(rater=rater, key=who.visit, study=who.study)

    session = RaterSession(campaign, visit, timezone.now(), [submission.id for submission in submissions])
    with queries.writes_together():
        receipts = [session.take(submission) for submission in submissions]
        if state != State.OPEN or visit.rater.excluded:
            hold = 0
        elif campaign.design.quota:
            left_of_quota = max(campaign.design.quota - visit.answered, 0)
            hold = min(hold, left_of_quota)
        held = session.hold(hold, leases_lapsed=leases_lapsed)
    return Exchange(state, visit, receipts, held)


class RaterSession:
    """One rater's unanswered screens, while the campaign is locked."""

    def __init__(self, campaign: Campaign, visit: Visit, now: datetime, submitted: Sequence[UUID]) -> None:
        self.campaign = campaign
        self.visit = visit
        self.rater = visit.rater
        self.now = now
        self.assignments = {assignment.pk: assignment for assignment in queries.unanswered(campaign, self.rater)}
        # Read now, so that no read need come between the writes. Whatever moves a slot then forgets the screen.
        self.upcoming = queries.open_screens(campaign, self.rater, HELD)
        if answered_before := set(submitted) - self.assignments.keys():
            self.assignments |= self.rater.assignments.select_related("screen").in_bulk(answered_before)

    def take(self, submission: Submission) -> Receipt:
        """Store an answer, unless it is invalid or that revision is stored already."""
        assignment = self.assignments.get(submission.id)
        if not assignment:
            return Receipt(submission.id, revision=0, problem=_NOT_THEIRS)
        try:
            verdicts = self._verdicts(assignment, submission)
        except InputError as error:
            return Receipt(assignment.pk, assignment.revision, f"That answer was not stored. {error}")
        if submission.revision > assignment.revision:
            self._store(assignment, submission, verdicts)
            return Receipt(assignment.pk, assignment.revision)
        is_resent = (
            assignment.verdicts == verdicts
            and assignment.comment == submission.comment
            and assignment.flagged == submission.flagged
        )
        return Receipt(assignment.pk, assignment.revision, None if is_resent else _ALREADY_ANSWERED)

    def _verdicts(self, assignment: Assignment, submission: Submission) -> Verdicts:
        design = self.campaign.design
        protocol = design.rating_protocol
        if submission.answers.keys() != self.campaign.criterion_keys.keys():
            raise InputError("Please answer every question.")
        texts = texts_of(assignment) if protocol.verdict_reads_texts else [""] * len(assignment.order)
        return {
            rubric.name: protocol.verdict(rubric, submission.answers[rubric.name], texts, assignment.order)
            for rubric in design.rubrics
        }

    def _store(self, assignment: Assignment, submission: Submission, verdicts: Verdicts) -> None:
        is_correction = assignment.finished is not None
        if not is_correction:
            queries.update(self.visit, answered=self.visit.answered + 1)
            # An answer after its lease has lapsed is kept, even if the screen then has one rater more than planned.
            if assignment.screen and not assignment.held_until and not self.rater.excluded:
                queries.add_slots(assignment.screen.pk, -1)
                self.upcoming.clear()
        # The browser knows when the screen was in view; the server knows how long that can have been.
        seconds_since_handed = (self.now - assignment.handed).total_seconds()
        queries.update(
            assignment,
            verdicts=verdicts,
            comment=submission.comment,
            flagged=submission.flagged,
            revision=submission.revision,
            seconds=min(assignment.seconds + submission.seconds, seconds_since_handed),
            held_until=None,
            finished=assignment.finished or self.now,
        )
        if assignment.screen:
            record(self.campaign, assignment, assignment.screen.outputs, replacing=is_correction)
            queries.mark_changed(self.campaign.pool_id, self.now)

    def hold(self, count: int, *, leases_lapsed: bool) -> list[Assignment]:
        """Release or hand out screens until the rater holds so many, or none is left. Returns those held."""
        held = [assignment for assignment in self.assignments.values() if assignment.held_until]
        held.sort(key=lambda assignment: assignment.number)
        release(self.campaign, held[count:])
        held = held[:count]
        self._renew_leases(held)
        if len(held) == count:
            return held
        if leases_lapsed:
            self._release_lapsed()
        while len(held) < count and (screen := self._next_screen()):
            held.append(self._hand_out(screen))
        queries.update(self.rater, handed=self.rater.handed, place=self.rater.place)
        return held

    def _renew_leases(self, held: list[Assignment]) -> None:
        new_end = self.now + LEASE
        aging = [each.pk for each in held if each.held_until and new_end - each.held_until > _RENEWED_AFTER]
        if aging:
            Assignment.objects.filter(pk__in=aging).update(held_until=new_end)

    def _release_lapsed(self) -> None:
        """Any rater's."""
        self.upcoming.clear()
        lapsed = self.campaign.assignments.filter(held_until__lt=self.now)
        release(self.campaign, list(lapsed.select_related("screen")))
        self.rater.refresh_from_db(fields=["place"])

    def _next_screen(self) -> Screen | None:
        while True:
            screens = self.upcoming or queries.open_screens(self.campaign, self.rater, 1)
            if screens:
                self.rater.place = screens[0].place
                return screens[0]
            if not (self.campaign.design.is_race and add_round(self.campaign)):
                return None
            self.rater.refresh_from_db(fields=["place"])

    def _hand_out(self, screen: Screen) -> Assignment:
        """That screen, or a check before it if one is due."""
        design = self.campaign.design
        number = self.rater.handed
        rng = Random(f"{self.campaign.secret} {self.rater.pk} {number}")
        check = checks.make_check(design, self.rater, rng) if checks.is_due(design, self.rater) else None
        self.rater.handed += 1
        assignment = Assignment(
            campaign=self.campaign, rater=self.rater, number=number, handed=self.now, held_until=self.now + LEASE
        )
        if check:
            assignment.kind = check.kind
            assignment.check_of = check.details
            text_count = len(check.details["texts"])
        else:
            queries.add_slots(screen.pk, -1)
            del self.upcoming[:1]
            # Its page may still be open with half an answer, so a lapsed screen comes back as it was.
            for lapsed in self.assignments.values():
                if lapsed.screen == screen:
                    queries.update(lapsed, number=number, held_until=assignment.held_until)
                    return lapsed
            assignment.screen = screen
            text_count = len(screen.outputs)
        assignment.order = rng.sample(range(text_count), text_count)
        queries.insert(assignment)
        return assignment
