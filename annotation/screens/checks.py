"""Screens that test a rater: gold items, degraded outputs and repeats."""

from random import Random
from typing import NamedTuple

from annotation.design import Design
from annotation.models import Assignment, CheckDetails, Kind, Rater
from annotation.protocols.answers import Verdicts
from annotation.protocols.scores import total_score
from annotation.screens.content import output_texts
from metrics.pieces import pieces

_FEWEST_WORDS_TO_DEGRADE = 4
# A check looks back over so many screens.
_LOOK_BACK = 40
# The nearest are left out, since the rater would just remember them.
_TOO_RECENT = 3
# A degraded output is made from the best rated of so many screens.
_CANDIDATES_TO_DEGRADE = 4


class Check(NamedTuple):
    """A check that is about to be handed out."""

    kind: Kind
    details: CheckDetails


class _Original(NamedTuple):
    """An answered screen, from which a check can be made."""

    assignment_id: str
    position: int
    outputs: list[list[int]]
    verdicts: Verdicts

    def check(self, kind: Kind, texts: list[str]) -> Check:
        return Check(kind, {"original": self.assignment_id, "position": self.position, "texts": texts})


def is_due(design: Design, rater: Rater) -> bool:
    """One screen in each run of `check_every` is a check, at a place that the rater cannot guess."""
    if not design.check_every:
        return False
    run, offset = divmod(rater.handed, design.check_every)
    earliest = design.check_every // 2 if run == 0 else 0
    return offset == Random(f"{design.seed} {rater.pk} {run}").randrange(earliest, design.check_every)


def make_check(design: Design, rater: Rater, rng: Random) -> Check | None:
    """The kinds take turns. One that cannot be made now gives way to the next."""
    originals = _originals(rater)
    for kind in _kinds_in_turn(design, rater):
        if kind == Kind.GOLD:
            check = _gold_item(design, rater)
        elif not originals:
            check = None
        elif kind == Kind.DEGRADED:
            check = _degraded_output(design, originals, rng)
        else:
            original = rng.choice(originals)
            check = original.check(Kind.REPEAT, output_texts(original.outputs))
        if check:
            return check
    return None


def _kinds_in_turn(design: Design, rater: Rater) -> list[Kind]:
    kinds = []
    if design.gold:
        kinds.append(Kind.GOLD)
    if design.lowered_by_damage:
        kinds.append(Kind.DEGRADED)
    kinds.append(Kind.REPEAT)
    turn = rater.handed // design.check_every % len(kinds)
    return kinds[turn:] + kinds[:turn]


def _originals(rater: Rater) -> list[_Original]:
    """The rater's recent work, from which no check has been made."""
    recent = Assignment.objects.filter(rater=rater.pk, number__gte=rater.handed - _LOOK_BACK).order_by("number")
    rows = recent.values_list("pk", "number", "check_of", "screen__position", "screen__outputs", "verdicts")
    work = []
    used = set()
    for pk, number, check_of, position, outputs, verdicts in rows:
        if check_of:
            used.add(check_of.get("original"))
        elif verdicts and number < rater.handed - _TOO_RECENT:
            work.append(_Original(str(pk), position, outputs, verdicts))
    return [original for original in work if original.assignment_id not in used]


def _gold_item(design: Design, rater: Rater) -> Check | None:
    """Each rater meets each gold item once, in an order of their own."""
    met = rater.assignments.filter(kind=Kind.GOLD).count()
    if met >= len(design.gold):
        return None
    order = Random(f"{design.seed} {rater.pk}").sample(range(len(design.gold)), len(design.gold))
    index = order[met]
    return Check(Kind.GOLD, {"gold": index, "texts": design.gold[index].texts})


def _degraded_output(design: Design, originals: list[_Original], rng: Random) -> Check | None:
    """An earlier screen, with a damaged copy of its first text in place of its last, which may be the same one."""
    original = rng.choice(originals)
    if not design.rating_protocol.compares:
        # A text that was rated low has little room to fall.
        candidates = rng.sample(originals, min(len(originals), _CANDIDATES_TO_DEGRADE))
        original = max(candidates, key=lambda candidate: total_score(design.lowered_by_damage, candidate.verdicts))
    texts = output_texts(original.outputs)
    on_other_items = [other for other in originals if other.position != original.position]
    unrelated = output_texts(rng.choice(on_other_items).outputs)[0] if on_other_items else ""
    damaged = degrade(texts[0], unrelated, rng)
    if not damaged:
        return None
    return original.check(Kind.DEGRADED, [*texts[:-1], damaged])


def degrade(text: str, other: str, rng: Random) -> str | None:
    """Replace half of the words, in one stretch, by a jumble of them and of another text's. None if that fails."""
    # The words are the pieces with odd indices, and the others are what stands between them.
    parts = pieces(text)
    words = parts[1::2]
    if len(words) < _FEWEST_WORDS_TO_DEGRADE:
        return None
    count = (len(words) + 1) // 2
    start = rng.randrange(len(words) - count + 1)
    other_words = pieces(other)[1::2]
    stock = words[start : start + count] + other_words[:count]
    words[start : start + count] = rng.sample(stock, count)
    parts[1::2] = words
    damaged = "".join(parts)
    return None if damaged == text else damaged


def passed(design: Design, check: Assignment, original: Verdicts | None) -> bool | None:
    """Whether a check was answered well, given the answer to its `original`. None where it shows nothing either way."""
    protocol = design.rating_protocol
    verdicts = check.verdicts or {}
    if check.kind == Kind.GOLD:
        example = design.gold[check.check_details["gold"]]
        return protocol.passes_example(example, verdicts[design.rubric_of(example).name])
    assert original
    if check.kind == Kind.DEGRADED:
        return protocol.passes_degraded(design.lowered_by_damage, original, verdicts)
    return protocol.passes_repeat(design.rubrics, original, verdicts)
