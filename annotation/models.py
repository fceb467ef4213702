"""The tables of pools and their judgments, and of campaigns and their screens."""

import secrets
import uuid
from functools import cached_property
from typing import NotRequired, TypedDict, cast

from django.db import models
from django.db.models import Q
from django.urls import reverse

from annotation.design import Design
from annotation.fields import ScreenKey
from evalhub.benchmarks.models import Benchmark, Output, System
from evalhub.fields import JSONText

# Of a pool's or a criterion's name, a rater's id, or the reason for an exclusion.
LONGEST_NAME = 200


class Pool(models.Model):
    """A group of raters: a campaign's, or an imported file's. Each has its own columns unless it is merged."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="pools")
    name = models.CharField(max_length=LONGEST_NAME)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="merged")
    # Each averaged criterion gets a second column, of scores standardised for each rater.
    standardised = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "name"], name="one_pool_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("pool", args=[self.benchmark.name, self.pk])


class Scale(models.TextChoices):
    """How a criterion's judgments become its column."""

    # Averaged.
    BOUNDED = "bounded"
    # Ranked among the rater's ratings of the same item.
    RELATIVE = "relative"
    # Ranked among all the rater's ratings.
    UNBOUNDED = "unbounded"
    # Preferences in place of ratings.
    COMPARISONS = "comparisons"


class Criterion(models.Model):
    """What a pool rated, and on which scale."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="criteria")
    name = models.CharField(max_length=LONGEST_NAME)
    scale = models.CharField(max_length=20, choices=Scale, default=Scale.BOUNDED)
    low = models.FloatField()
    high = models.FloatField()
    # False where the scale was taken from the ratings themselves.
    declared = models.BooleanField(default=True)
    higher_is_better = models.BooleanField(default=True)
    # Goes up whenever the ratings change.
    revision = models.PositiveIntegerField(default=0)
    # The first pool to rate a criterion gets the plain column name.
    first_rated = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["pool", "name"], name="one_criterion_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def scale_name(self) -> str:
        """Such as 1 to 5, or relative."""
        return f"{self.low:g} to {self.high:g}" if self.scale == Scale.BOUNDED else self.scale

    @property
    def scale_description(self) -> str:
        """The scale's name, which also says if its ends are only those of the ratings."""
        if self.scale == Scale.BOUNDED and not self.declared:
            return f"{self.scale_name} as observed"
        return self.scale_name


class Rater(models.Model):
    """One person in one pool."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="raters")
    # The id in an imported file or on a crowd platform, or the fingerprint of a browser's cookie.
    key = models.CharField(max_length=LONGEST_NAME)
    # Their answers are kept, and count nowhere.
    excluded = models.BooleanField(default=False)
    exclusion_reason = models.CharField(max_length=LONGEST_NAME, blank=True)
    # How many screens they have been handed.
    handed = models.PositiveIntegerField(default=0)
    # No screen before this place is open to them, so the search for their next one starts here.
    place = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "key"], name="one_rater_per_key")]


class Judgment(models.Model):
    """What ratings and preferences share. A campaign's are derived from its assignments' answers."""

    assignment = models.ForeignKey("Assignment", models.CASCADE, null=True, related_name="+", db_index=False)
    # A copy, for another output with the very same text. It counts in scores, and not in agreement.
    shared = models.BooleanField(db_default=False)

    class Meta:
        abstract = True


class Rating(Judgment):
    """One rater's score for one output, on one criterion."""

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="ratings")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="ratings")
    output = models.ForeignKey(Output, models.PROTECT, related_name="ratings")
    score = models.FloatField()
    # The errors that an imported rating marks. A campaign's are in its assignments.
    spans = JSONText(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["assignment", "criterion", "output"],
                condition=Q(assignment__isnull=False),
                name="one_rating_per_answer",
            )
        ]


class Preference(Judgment):
    """One rater's choice between two outputs for an item, on one criterion."""

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="preferences")
    # Null for the tie of two identical texts, about which nobody is asked.
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, related_name="preferences")
    # For such a tie: where its screen would have stood among the others.
    tie_place = models.BigIntegerField(null=True)
    # The output with the lower key comes first.
    first = models.ForeignKey(Output, models.PROTECT, related_name="+")
    second = models.ForeignKey(Output, models.PROTECT, related_name="+")
    # 1 if the first stands higher, 0 if the second does, and a half for a tie.
    score = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["assignment", "criterion", "first", "second"],
                condition=Q(assignment__isnull=False),
                name="one_preference_per_answer",
            )
        ]


def _link_secret() -> str:
    return secrets.token_urlsafe(18)


class State(models.TextChoices):
    """Whether a campaign hands out screens and takes answers."""

    OPEN = "open"
    # Nothing new is handed out, but answers are still taken.
    PAUSED = "paused"
    CLOSED = "closed"


class Campaign(models.Model):
    """A pool whose raters answer here, behind a secret link."""

    pool = models.OneToOneField(Pool, models.CASCADE, related_name="campaign")
    secret = models.CharField(max_length=40, unique=True, default=_link_secret)
    systems = models.ManyToManyField(System, related_name="campaigns")
    # The Design. Only the names in it change: its own, and its covariate's.
    settings = JSONText()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.pool.benchmark.name, self.pk])

    @cached_property
    def design(self) -> Design:
        """The stored settings, read once."""
        return Design.model_validate(self.settings)

    @cached_property
    def criterion_keys(self) -> dict[str, int]:
        """The key of each of its criteria, by name."""
        return dict(Criterion.objects.filter(pool=self.pool_id).values_list("name", "pk"))

    @property
    def rater_path(self) -> str:
        """The link for raters, without the server's address."""
        return reverse("rate", args=[self.secret])


class Schedule(models.Model):
    """Which items a campaign rates. It is kept apart, since it can be large and a rater's request seldom needs it."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, related_name="schedule")
    # Of the items, in the random order in which they are rated.
    positions = JSONText()
    # For each system's key, on how many of those items it has screens.
    depths = JSONText(default=dict)
    # For find-best.
    budget = models.PositiveIntegerField(null=True)
    stop_when_settled = models.BooleanField(default=True)


class Screen(models.Model):
    """One or several texts of one item, to be answered by several raters."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="screens", db_index=False)
    # The item's.
    position = models.PositiveIntegerField()
    # Screens are handed out in this order.
    place = models.BigIntegerField()
    # For each text on the screen, the keys of the outputs that have it.
    outputs = JSONText()
    # Slots that no rater has filled or holds. Below zero after a late answer.
    free = models.IntegerField()
    # Not handed out, since its systems are withdrawn.
    shelved = models.BooleanField(db_default=False)

    class Meta:
        # Backups name the table too.
        db_table = "annotation_task"
        indexes = [
            models.Index(fields=["campaign", "place"], condition=Q(free__gt=0), name="open_tasks"),
            models.Index(fields=["campaign", "position"], name="tasks_by_item"),
        ]


class Visit(models.Model):
    """One submission on a crowd platform. A rater who comes by the link has a single visit."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="visits", db_index=False)
    # Prolific's SESSION_ID and STUDY_ID, or MTurk's assignmentId and hitId.
    key = models.CharField(max_length=LONGEST_NAME, blank=True)
    study = models.CharField(max_length=LONGEST_NAME, blank=True)
    answered = models.PositiveIntegerField(default=0)
    consented = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rater", "key"], name="one_visit_per_key")]


class Kind(models.TextChoices):
    """Whether an assignment counts in scores, or is one of the checks."""

    WORK = "work"
    GOLD = "gold"
    DEGRADED = "degraded"
    REPEAT = "repeat"


class CheckDetails(TypedDict):
    """What a check shows, and what it was made from."""

    texts: list[str]
    # For a gold item: its index in the design.
    gold: NotRequired[int]
    # For the other kinds: the earlier assignment's key, and its item's position.
    original: NotRequired[str]
    position: NotRequired[int]


class Assignment(models.Model):
    """A screen or a check that one rater was handed, with their answer."""

    # Random, because the rater's page carries it, and a serial number could tell the systems apart.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="assignments", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments", db_index=False)
    # Counts the rater's screens.
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.WORK)
    # Null for a check, which fills no slot and counts in no score.
    screen = ScreenKey(Screen, models.CASCADE, null=True, related_name="assignments", db_index=False)
    # A check's CheckDetails.
    check_of = JSONText(null=True)
    # The indices of the texts, as they stand on the screen.
    order = JSONText()
    handed = models.DateTimeField()
    # Null once it is finished or has lapsed.
    held_until = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)
    # A Verdict for each criterion, with ranks in the stored order of the texts.
    verdicts = JSONText(null=True)
    # 1 for the first answer, and one more for each correction.
    revision = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)
    comment = models.TextField(blank=True)
    flagged = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["screen", "rater"], name="one_assignment_per_rater")]
        indexes = [
            models.Index(fields=["campaign", "held_until"], condition=Q(held_until__isnull=False), name="leases"),
            models.Index(fields=["rater"], condition=Q(finished__isnull=True), name="unanswered"),
            models.Index(fields=["rater", "number"], name="assignments_in_order"),
        ]

    @property
    def check_details(self) -> CheckDetails:
        """Only a check has them."""
        return cast(CheckDetails, self.check_of)
