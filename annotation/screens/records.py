"""An answer becomes the ratings or preferences that the reports read."""

from collections.abc import Iterator, Sequence
from itertools import product

from annotation.models import Assignment, Campaign, Preference, Rating
from annotation.protocols.answers import Verdict
from annotation.protocols.base import Protocol
from annotation.screens.queries import insert_values

_ANSWER_COLUMNS = ["assignment_id", "rater_id", "criterion_id"]


def record(campaign: Campaign, assignment: Assignment, outputs: Sequence[Sequence[int]], *, replacing: bool) -> None:
    """`outputs` has the outputs of each text. All that share a text get its answer."""
    protocol = campaign.design.rating_protocol
    model = Preference if protocol.compares else Rating
    if replacing:
        model._default_manager.filter(assignment=assignment).delete()
    for name, verdict in (assignment.verdicts or {}).items():
        # Both databases read a UUID from its digits.
        answer = (assignment.pk.hex, assignment.rater_id, campaign.criterion_keys[name])
        if protocol.compares:
            preferences = [(*answer, *row) for row in _preference_rows(protocol, verdict, outputs)]
            insert_values(Preference, [*_ANSWER_COLUMNS, "first_id", "second_id", "score", "shared"], preferences)
        else:
            ratings = [(*answer, *row) for row in _rating_rows(verdict, outputs[0])]
            insert_values(Rating, [*_ANSWER_COLUMNS, "output_id", "score", "shared"], ratings)


def _rating_rows(verdict: Verdict, outputs: Sequence[int]) -> Iterator[tuple[int, float, bool]]:
    for index, output in enumerate(outputs):
        is_copy = index > 0
        yield output, verdict["score"], is_copy


def _preference_rows(
    protocol: Protocol, verdict: Verdict, outputs: Sequence[Sequence[int]]
) -> Iterator[tuple[int, int, float, bool]]:
    for outcome in protocol.outcomes(verdict["ranks"]):
        for index, (first, second) in enumerate(product(outputs[outcome.first], outputs[outcome.second])):
            is_copy = index > 0
            # A stored preference has the output with the lower key first.
            if first < second:
                yield first, second, outcome.score, is_copy
            else:
                yield second, first, 1 - outcome.score, is_copy
