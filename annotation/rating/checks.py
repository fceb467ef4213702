"""Screens that test a rater: gold items, degraded outputs and repeats."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import Any

from annotation.campaigns.design import Design, Example
from annotation.models import Assignment, Kind, Rater
from annotation.rating.protocols import Verdict
from annotation.rating.queries import originals_for_checks
from metrics.pieces import pieces

_FEWEST_WORDS = 4
# A check looks back over so many screens. The nearest are left out, since the rater would just remember them.
_LOOK_BACK, _TOO_RECENT = 40, 3
# A repeat passes within this share of the scale: one step of five.
_REPEAT_TOLERANCE = 0.25


def is_due(design: Design, rater: Rater) -> bool:
    """One screen in each run of `check_every`, at a place that the rater cannot guess."""
    if not design.check_every:
        return False
    run, offset = divmod(rater.handed, design.check_every)
    earliest = 0 if run else design.check_every // 2
    return offset == Random(f"{design.seed} {rater.pk} {run}").randrange(earliest, design.check_every)


def make_check(design: Design, rater: Rater, rng: Random) -> tuple[Kind, dict[str, Any]] | None:
    """The kinds take turns. One that cannot be made now gives way to the next."""
    turn = rater.handed // design.check_every
    kinds = [Kind.GOLD] * bool(design.gold) + [Kind.DEGRADED] * bool(design.lowered_by_damage) + [Kind.REPEAT]
    originals = originals_for_checks(rater, rater.handed - _LOOK_BACK, rater.handed - _TOO_RECENT)
    for kind in (kinds * 2)[turn % len(kinds) :][: len(kinds)]:
        if kind == Kind.GOLD:
            if (met := rater.assignments.filter(kind=Kind.GOLD).count()) < len(design.gold):
                gold = Random(f"{design.seed} {rater.pk}").sample(range(len(design.gold)), len(design.gold))[met]
                return kind, {"gold": gold, "texts": design.gold[gold].texts}
        elif originals:
            original = rng.choice(originals)
            if kind == Kind.DEGRADED and not design.asking.compares:
                # A text that was rated low has little room to fall.
                candidates = rng.sample(originals, min(len(originals), 4))
                original = max(candidates, key=lambda candidate: _height(design, json.loads(candidate.verdicts)))
            texts = original.texts()
            if kind == Kind.DEGRADED:
                others = [other for other in originals if other.position != original.position]
                if not (damaged := degrade(texts[0], rng.choice(others).texts()[0] if others else "", rng)):
                    continue
                texts = [*texts[:-1], damaged]
            return kind, {"original": original.key, "position": original.position, "texts": texts}
    return None


def degrade(text: str, other: str, rng: Random) -> str | None:
    """Replace half of the words, in one stretch, by a jumble of them and of another text's."""
    parts = pieces(text)
    words = parts[1::2]
    if len(words) < _FEWEST_WORDS:
        return None
    count = (len(words) + 1) // 2
    start = rng.randrange(len(words) - count + 1)
    stock = words[start : start + count] + pieces(other)[1::2][:count]
    parts[2 * start + 1 : 2 * (start + count) : 2] = rng.sample(stock, count)
    return None if "".join(parts) == text else "".join(parts)


def _height(design: Design, verdicts: Mapping[str, Verdict]) -> float:
    return float(sum(verdicts[name]["score"] for name in design.lowered_by_damage))


def meets(design: Design, example: Example, verdict: Verdict) -> bool:
    """Whether an answer to a tutorial example or a gold item is right."""
    if design.asking.compares:
        ranks: Sequence[int] = verdict["ranks"]
        return ranks[0] < ranks[-1] and all(higher <= lower for higher, lower in pairwise(ranks))
    start = example.texts[0].find(example.error)
    spans = [span for span in verdict.get("spans", ()) if span["start"] is not None]
    marked = any(span["start"] < start + len(example.error) and span["end"] > start for span in spans)
    in_range = not example.scores or example.scores[0] <= verdict["score"] <= example.scores[1]
    return in_range and (marked or not example.error)


def passed(design: Design, check: Assignment, original: Mapping[str, Verdict] | None) -> bool | None:
    """None where the answer shows nothing either way."""
    verdicts, asking = check.verdicts or {}, design.asking
    if check.kind == Kind.GOLD:
        example = design.gold[(check.check_of or {})["gold"]]
        return meets(design, example, verdicts[design.rubric_of(example).name])
    assert original
    if check.kind == Kind.DEGRADED:
        if asking.compares:
            # The last text is the damaged copy of the first.
            lead = sum(verdicts[name]["ranks"][-1] - verdicts[name]["ranks"][0] for name in design.lowered_by_damage)
            return None if not lead and asking.name == "best-worst" else bool(lead > 0)
        floor = sum(asking.ends(rubric)[0] for rubric in design.rubrics if rubric.name in design.lowered_by_damage)
        before = _height(design, original)
        return None if before == floor else bool(_height(design, verdicts) < before)
    if asking.compares:
        # Going from a win to a tie is no contradiction.
        orders = [
            [{(a, b): s for a, b, s in asking.outcomes(v[name]["ranks"])} for v in (original, verdicts)]
            for name in verdicts
        ]
        shifts = [abs(first[pair] - second[pair]) for first, second in orders for pair in first.keys() & second.keys()]
        return shifts.count(1) <= _REPEAT_TOLERANCE * len(shifts)
    shares = [
        abs(verdicts[rubric.name]["score"] - original[rubric.name]["score"]) / (high - low)
        for rubric in design.rubrics
        for low, high in [asking.ends(rubric)]
    ]
    return bool(sum(shares) / len(shares) <= _REPEAT_TOLERANCE)
