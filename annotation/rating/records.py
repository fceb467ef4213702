"""An answer becomes the ratings or preferences that the reports read."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from annotation.models import Assignment, Campaign, Preference, Rating
from annotation.rating.queries import insert_values


def record(campaign: Campaign, assignment: Assignment, outputs: Sequence[Sequence[int]], *, replacing: bool) -> None:
    """`outputs` has the outputs of each text. All that share a text get its answer."""
    asking, rows = campaign.design.asking, list[tuple[Any, ...]]()
    for name, verdict in (assignment.verdicts or {}).items():
        # Both databases read a UUID from its digits.
        start = assignment.pk.hex, assignment.rater_id, campaign.criterion_keys[name]
        if asking.compares:
            rows += [
                (*start, index > 0, score if a < b else 1 - score, min(a, b), max(a, b))
                for first, second, score in asking.outcomes(verdict["ranks"])
                for index, (a, b) in enumerate(product(outputs[first], outputs[second]))
            ]
        else:
            rows += [(*start, index > 0, verdict["score"], output) for index, output in enumerate(outputs[0])]
    model, subject = (Preference, ["first_id", "second_id"]) if asking.compares else (Rating, ["output_id"])
    if replacing:
        model._default_manager.filter(assignment=assignment).delete()
    insert_values(model, ["assignment_id", "rater_id", "criterion_id", "shared", "score", *subject], rows)
