"""What an archive holds of ratings and campaigns."""

import secrets

from django.db.models.functions import Coalesce
from django.utils.crypto import salted_hmac

from annotation import models
from annotation.results.people import names_a_person
from evalhub.benchmarks.archive_parts import Keys, Part, Row, new_uuid
from evalhub.benchmarks.models import Output, System

_DIGEST_LENGTH = 24
_OF_CAMPAIGN = "campaign__pool__benchmark"
_OF_CRITERION = "criterion__pool__benchmark"


def _rater_leaves(row: Row, identified: bool) -> None:
    if identified:
        return
    if names_a_person(row["key"]):
        # The same in pools that are merged, where the id makes one person of several raters, and in no others.
        group = models.Pool.objects.values_list(Coalesce("merged_into", "pk"), flat=True).get(pk=row["pool_id"])
        digest = salted_hmac(f"raters of pool {group}", row["key"], algorithm="sha256").hexdigest()
        row["key"] = f"person-{digest[:_DIGEST_LENGTH]}"
    else:
        row["key"] = f"pseudonym-{row['id']}"


def _visit_leaves(row: Row, identified: bool) -> None:
    if not identified and row["key"]:
        row.update(key=f"pseudonym-{row['id']}", study="")


def _campaign_leaves(row: Row, identified: bool) -> None:
    # With these, whoever has the archive could rate in the original, or claim its pay.
    row["secret"] = ""
    if not identified and row["settings"]["completion_code"]:
        row["settings"]["completion_code"] = "withheld"


def _campaign_arrives(row: Row, keys: Keys) -> None:
    row["secret"] = secrets.token_urlsafe(18)
    if row["state"] == models.State.OPEN:
        row["state"] = models.State.PAUSED


def _schedule_arrives(row: Row, keys: Keys) -> None:
    row["depths"] = {str(keys[System][int(system)]): depth for system, depth in row["depths"].items()}


def _screen_arrives(row: Row, keys: Keys) -> None:
    row["outputs"] = [[keys[Output][output] for output in group] for group in row["outputs"]]


def _assignment_arrives(row: Row, keys: Keys) -> None:
    check = row["check_of"]
    if check and "original" in check:
        check["original"] = str(new_uuid(keys, models.Assignment, check["original"]))


def _rating_arrives(row: Row, keys: Keys) -> None:
    # Archives from before ratings had spans.
    row.setdefault("spans", None)


PARTS = [
    Part("pools", models.Pool, "benchmark"),
    Part("criteria", models.Criterion, "pool__benchmark"),
    Part("raters", models.Rater, "pool__benchmark", leaving=_rater_leaves),
    Part("visits", models.Visit, "rater__pool__benchmark", leaving=_visit_leaves),
    Part("campaigns", models.Campaign, "pool__benchmark", leaving=_campaign_leaves, arriving=_campaign_arrives),
    Part("campaign_systems", models.Campaign.systems.through, _OF_CAMPAIGN),
    Part("schedules", models.Schedule, _OF_CAMPAIGN, arriving=_schedule_arrives),
    Part("tasks", models.Screen, _OF_CAMPAIGN, arriving=_screen_arrives),
    Part("assignments", models.Assignment, _OF_CAMPAIGN, arriving=_assignment_arrives),
    Part("ratings", models.Rating, _OF_CRITERION, arriving=_rating_arrives),
    Part("preferences", models.Preference, _OF_CRITERION),
]
