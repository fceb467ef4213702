"""Stored or simulated ratings, played back to the code that steers a find-best campaign."""

from dataclasses import dataclass

import numpy as np

from metrics.stats.race import Race, Rated, adjusted_estimates
from metrics.stats.significance import LEVEL
from metrics.stats.step_down import corrected_p_values


@dataclass
class Replay:
    """A race whose every possible rating is known in advance."""

    # [system, item]: which distinct text each output is, the rating that it gets if a rater is asked, and from whom.
    texts: np.ndarray
    scores: np.ndarray
    raters: np.ndarray
    covariate: np.ndarray | None = None

    def reached(self, depths):
        """[system, item]: whether it is among that system's first items."""
        return np.arange(self.texts.shape[1]) < depths[:, None]

    def rate(self, depths):
        """The scores that are known once the systems have these depths."""
        return np.where(self.reached(depths), self.scores, np.nan)[:, : depths.max()]

    def cost(self, depths):
        """How many ratings that takes. A text that several systems share is rated once."""
        return len(np.unique(self.texts[self.reached(depths)]))

    def rounds(self, stop_when_settled):
        """The race after each round."""
        depths = np.zeros(len(self.scores), int)
        race = Race(self.rate(depths), depths, self.scores.shape[1], self.covariate)
        while True:
            depths = race.next_depths(stop_when_settled=stop_when_settled)
            if (depths == race.depths).all():
                return
            race = Race(self.rate(depths), depths, race.items, self.covariate)
            yield race

    def finish(self, budget=np.inf, stop_when_settled=True):
        """The race when it stops by itself or the budget is spent."""
        for race in self.rounds(stop_when_settled):
            if self.cost(race.depths) >= budget:
                break
        return race

    def rated(self, race):
        reached = self.reached(race.depths)
        shared = np.ones(reached.sum(), bool)
        _, first_of_text = np.unique(self.texts[reached], return_index=True)
        shared[first_of_text] = False
        return Rated(*np.nonzero(reached), self.raters[reached], shared, self.scores[reached])

    def estimates(self, race):
        return adjusted_estimates(self.rated(race), len(self.scores))


class ReplayInShifts(Replay):
    """Raters of unequal strictness take the screens in a campaign's order, so many each, and then begin again."""

    def __init__(self, texts, merits, strictness, shift, rng):
        super().__init__(texts, merits.copy(), np.full(texts.shape, -1))
        self.merits = merits
        self.strictness = strictness
        self.shift = shift
        self.rng = rng
        self.rater_of_text = np.full(texts.max() + 1, -1)

    def rate(self, depths):
        systems, items = np.nonzero(self.reached(depths) & (self.raters < 0))
        screens, first = np.unique(self.texts[systems, items], return_index=True)
        screens = screens[np.lexsort((self.rng.random(len(screens)), items[first]))]
        answered = (self.rater_of_text >= 0).sum()
        self.rater_of_text[screens] = (answered + np.arange(len(screens))) // self.shift % len(self.strictness)
        self.raters = self.rater_of_text[self.texts]
        self.scores = self.merits - self.strictness[self.raters]
        return super().rate(depths)


def simulated(seed, means, *, items=100, raters=1000, shift=30, strictness=0.7, skewed=False, copies=0):
    """Items differ in difficulty, and worse systems are noisier. Skewed noise is mostly nothing, like MQM's.

    `copies` is the share of outputs that repeat the first system's text, or the second's.
    """
    rng = np.random.default_rng(seed)
    shape = (len(means), items)
    noise = (1 - rng.gamma(0.3, 1 / 0.3, shape)) * np.sqrt(0.3) if skewed else rng.normal(size=shape)
    merits = means[:, None] + 0.7 * rng.normal(size=items) + noise * (1 - means[:, None] / 4)
    texts = np.arange(merits.size).reshape(shape)
    texts = np.where(rng.random(shape) < copies, texts[np.arange(len(means)) % 2], texts)
    return ReplayInShifts(texts, merits.ravel()[texts], rng.normal(0, strictness, raters), shift, rng)


def covers(estimates, truth):
    """For each system, whether its interval holds its true mean."""
    return (estimates.bounds[0] <= truth) & (truth <= estimates.bounds[1])


def some_pair_differs(estimates):
    """After the correction for all pairs."""
    everyone = np.ones(len(estimates.values), bool)
    return (corrected_p_values(estimates.p_values, None, everyone).over_all < LEVEL).any()


def has_sole_leader(estimates):
    """Whether the leader beats each other system in its own test."""
    return (estimates.p_values[estimates.values.argmax()] < LEVEL).sum() == len(estimates.values) - 1
