"""Each sentence of a find-best campaign follows from its figures."""

import re
from collections import Counter
from random import Random

from annotation.campaigns.advice import Entrant, RaceStatus, guidance, verdict
from evalhub.reports.cells import Cell


def random_status(rng):
    scores = sorted((rng.randrange(6) for _ in range(rng.randrange(8))), reverse=True)
    tested = rng.random() < 0.8
    forecast = rng.random() < 0.8
    ranks = [1 + sum(other > own for other in scores) for own in scores]
    entrants = []
    apart = rng.random() < 0.5
    for rank in ranks + [None] * rng.choice([0, 0, 1, 2]):
        ends = [rng.randint(1, rank), rng.randint(rank + ranks.count(rank) - 1, len(ranks))] if rank else None
        cluster = (1 if rank == 1 or not apart else 2) if rank and tested else None
        cell = Cell(None, None, None, rank, ends if tested else None, cluster, 3, None, {})
        chance, shortfall = (rng.random(), rng.random()) if forecast else (None, None)
        entrants.append(Entrant(f"s{len(entrants)}", 3, cell, chance, shortfall))
    return RaceStatus(
        criterion="wit",
        entrants=entrants,
        gain=rng.random() if forecast else None,
        settled=forecast and rng.random() < 0.5,
        stop_when_settled=rng.random() < 0.5,
        all_rated=rng.random() < 0.1,
        budget_spent=rng.random() < 0.5,
    )


def names(phrase, entrants):
    """Whether the phrase names just these systems, or counts them."""
    labels = [entrant.label for entrant in entrants]
    return bool(labels) and (re.findall(r"s\d", phrase) == labels or phrase == f"{len(labels)} systems")


def claims(status):
    """Each sentence that may be said, and what must then be true."""
    first = [each for each in status.entrants if each.cell.rank == 1]
    unranked = [each for each in status.entrants if each.cell.rank is None]
    best = [each for each in status.entrants if each.cell.could_be_best]
    stops = status.settled and status.stop_when_settled
    guide = "As a guide to cost, and not a test: "
    gain = r"rating all that is left would improve the choice by about (\S+) points"
    return {
        "No system has a score yet": lambda: not first,
        "(.*) leads on wit": lambda who: len(first) == 1 and names(who, first),
        "(.*) share the lead on wit": lambda who: len(first) > 1 and names(who, first),
        "The ratings so far allow no test": lambda: not any(each.cell.rank_range for each in status.entrants),
        "Any of (.*) could be the best: the differences at the top are not significant": (
            lambda who: len(best) > 1 and names(who, best)
        ),
        "(.*) is significantly better than every other scored system": (
            lambda who: (
                names(who, first) and best == first and [each.cell.cluster for each in status.entrants].count(1) == 1
            )
        ),
        "(.*) is the only system with a score": lambda who: (
            names(who, first) and len(unranked) + 1 == len(status.entrants)
        ),
        "(.*) is the best with 95% confidence": lambda who: len(best) == 1 and names(who, best),
        "There is no score yet for (.*)": lambda who: names(who, unranked),
        "Every system has been rated on all the campaign's items": lambda: status.all_rated,
        "Every system needs a few ratings before the worth of more can be estimated": lambda: status.gain is None,
        guide + gain: lambda points: abs(float(points) - status.gain) <= 0.005,
        guide + rf"choosing (\S+) now gives up about (\S+) points, and {gain}": lambda who, lost, points: (
            len(best) > 1
            and names(who, first[:1])
            and abs(float(lost) - first[0].shortfall) <= 0.005
            and abs(float(points) - status.gain) <= 0.005
        ),
        "So more ratings would change little in the choice": lambda: status.settled,
        "The budget is spent": lambda: status.budget_spent and stops,
        "The budget is spent: raise it to go on": lambda: status.budget_spent and not stops,
    }


def test_every_sentence_is_true_of_the_figures():
    rng = Random(0)
    said = Counter()
    for _ in range(2000):
        status = random_status(rng)
        allowed = claims(status)
        for sentence in f"{verdict(status)} {guidance(status)} ".split(". ")[:-1]:
            [pattern] = [pattern for pattern in allowed if re.fullmatch(pattern, sentence)]
            assert allowed[pattern](*re.fullmatch(pattern, sentence).groups()), (sentence, status)
            said[pattern] += 1
        if sum(each.cell.could_be_best for each in status.entrants) > 1:
            assert "could be the best" in verdict(status)
    assert said.keys() == allowed.keys()
