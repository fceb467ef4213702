"""Which raters of merged pools are one person."""

import re
from collections import defaultdict
from collections.abc import Collection

from django.db.models import Q

from annotation.models import Campaign, Pool, Rater

# The pseudonyms of exports and of archives are handed out anew for each pool, or each server.
_PSEUDONYM = re.compile(r"(?:rater|pseudonym)-[0-9]+")
_IMPORTED = "imported"
# In a file, the rater of a tie between identical texts, about which nobody was asked.
NOBODY = "identical-texts"


def names_a_person(key: str) -> bool:
    """The key is empty where a file had no rater column."""
    return bool(key) and not _PSEUDONYM.fullmatch(key)


def merged_pools(pool: Pool) -> list[Pool]:
    """Those whose ratings count together with this one's, and itself."""
    first = pool.merged_into_id or pool.pk
    return list(Pool.objects.filter(Q(pk=first) | Q(merged_into=first)))


def same_people(pools: Collection[int]) -> list[list[Rater]]:
    """For each person who rated in several of the pools, their raters.

    They have one id, on one platform or in imported files. A file's id can be a platform's too, unless two have it.
    """
    if len(pools) < 2:
        return []
    platforms = {campaign.pool_id: campaign.design.platform for campaign in Campaign.objects.filter(pool__in=pools)}
    by_key: dict[str, dict[str, list[Rater]]] = defaultdict(lambda: defaultdict(list))
    for rater in Rater.objects.filter(pool__in=pools).order_by("pk"):
        if names_a_person(rater.key):
            by_key[rater.key][platforms.get(rater.pool_id, _IMPORTED)].append(rater)
    people: list[list[Rater]] = []
    for by_origin in by_key.values():
        if len(by_origin.keys() - {_IMPORTED}) == 1:
            people.append([rater for raters in by_origin.values() for rater in raters])
        else:
            people += by_origin.values()
    return [raters for raters in people if len(raters) > 1]


def person_keys(pools: Collection[int]) -> dict[int, int]:
    """For each rater of such a person, the key of the one rater who stands for them all."""
    return {rater.pk: raters[0].pk for raters in same_people(pools) for rater in raters}
