"""What a find-best campaign tells its owner, from one record of its figures.

Every claim about which system is best comes from the leaderboard's cells. The steering model speaks only of cost.
"""

from dataclasses import dataclass

from evalhub.common.wording import named_systems
from evalhub.reports.cells import Cell


@dataclass(frozen=True)
class Entrant:
    """A system of the campaign."""

    label: str
    # Items rated.
    items: int
    # On the leaderboard. None until the campaign has a column there.
    cell: Cell | None
    # By the steering model, once every system has its first ratings: of being the best, and how far below the best.
    chance: float | None
    shortfall: float | None

    @property
    def rank(self) -> int | None:
        """None until it has a score."""
        return self.cell.rank if self.cell else None

    @property
    def could_be_best(self) -> bool:
        """Whether no other system beats it significantly."""
        return bool(self.cell and self.cell.could_be_best)


@dataclass(frozen=True)
class RaceStatus:
    """Where a find-best campaign stands."""

    criterion: str
    # In the leaderboard's order.
    entrants: list[Entrant]
    # How much better a choice the steering model expects from rating all that is left. None before it can tell.
    gain: float | None
    settled: bool
    stop_when_settled: bool
    all_rated: bool
    budget_spent: bool

    @property
    def leader(self) -> Entrant | None:
        """The leaderboard's top row."""
        return next((entrant for entrant in self.entrants if entrant.rank == 1), None)

    @property
    def contenders(self) -> list[Entrant]:
        """The systems that could still be the best."""
        return [entrant for entrant in self.entrants if entrant.could_be_best]

    @property
    def stops_by_rule(self) -> bool:
        """Whether the campaign would hand out no more, whatever its budget."""
        return self.settled and self.stop_when_settled


def verdict(status: RaceStatus) -> str:
    """Which system leads, and what the leaderboard's tests make of that."""
    if not status.leader:
        return "No system has a score yet."
    unranked = [entrant for entrant in status.entrants if entrant.rank is None]
    if len(status.entrants) - len(unranked) == 1:
        return f"{status.leader.label} is the only system with a score."
    sentences = [_lead(status), _significance(status)]
    if unranked:
        sentences.append(f"There is no score yet for {_named(unranked)}.")
    return " ".join(sentences)


def _lead(status: RaceStatus) -> str:
    first = [entrant for entrant in status.entrants if entrant.rank == 1]
    verb = "leads" if len(first) == 1 else "share the lead"
    return f"{_named(first)} {verb} on {status.criterion}."


def _significance(status: RaceStatus) -> str:
    contenders = status.contenders
    if not contenders:
        return "The ratings so far allow no test."
    if len(contenders) > 1:
        return f"Any of {_named(contenders)} could be the best: the differences at the top are not significant."
    only = contenders[0]
    if [entrant for entrant in status.entrants if entrant.cell and entrant.cell.cluster == 1] == [only]:
        return f"{only.label} is significantly better than every other scored system."
    return f"{only.label} is the best with 95% confidence."


def guidance(status: RaceStatus) -> str:
    """Whether more rating is worth its cost."""
    if status.all_rated:
        return "Every system has been rated on all the campaign's items."
    sentences = [_worth(status)]
    if status.budget_spent:
        sentences.append("The budget is spent." if status.stops_by_rule else "The budget is spent: raise it to go on.")
    return " ".join(sentences)


def _worth(status: RaceStatus) -> str:
    if status.gain is None:
        return "Every system needs a few ratings before the worth of more can be estimated."
    forecast = f"rating all that is left would improve the choice by about {_points(status.gain)}"
    leader = status.leader
    # Once the tests have named the best, no forecast may suggest another.
    if leader and leader.shortfall is not None and len(status.contenders) > 1:
        forecast = f"choosing {leader.label} now gives up about {_points(leader.shortfall)}, and {forecast}"
    conclusion = " So more ratings would change little in the choice." if status.settled else ""
    return f"As a guide to cost, and not a test: {forecast}.{conclusion}"


def _points(amount: float) -> str:
    return f"{amount:.2f} points"


def _named(entrants: list[Entrant]) -> str:
    return named_systems([entrant.label for entrant in entrants])
