"""Opening slots again, so that other raters can fill them."""

from collections import Counter
from collections.abc import Sequence

from annotation.models import Assignment, Campaign, Rater
from annotation.screens.queries import add_slots


def rewind(pool_id: int, place: int) -> None:
    """A slot has opened at this place, which raters may already have passed."""
    Rater.objects.filter(pool=pool_id, place__gt=place).update(place=place)


def release(campaign: Campaign, held: Sequence[Assignment]) -> None:
    """End leases. The assignments stay, so that an answer which still comes can be stored."""
    if not held:
        return
    Assignment.objects.filter(pk__in=[assignment.pk for assignment in held]).update(held_until=None)
    screens = [assignment.screen for assignment in held if assignment.screen]
    for screen_id, count in Counter(screen.pk for screen in screens).items():
        add_slots(screen_id, count)
    if screens:
        rewind(campaign.pool_id, min(screen.place for screen in screens))
