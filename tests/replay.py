"""Stored ratings played back to the code that steers a find-best campaign."""

from dataclasses import dataclass

import numpy as np

from metrics.stats.race import Race, adjusted_estimates


@dataclass
class Replay:
    # [system, item]: which distinct text each output is, and the rating that it gets if a rater is asked.
    texts: np.ndarray
    scores: np.ndarray
    covariate: np.ndarray | None = None

    def known(self, depths):
        return np.where(np.arange(depths.max()) < depths[:, None], self.scores[:, : depths.max()], np.nan)

    def cost(self, depths):
        return len(np.unique(self.texts[np.arange(self.texts.shape[1]) < depths[:, None]]))

    def rounds(self, stop_when_settled):
        """The race after each round."""
        depths = np.zeros(len(self.scores), int)
        race = Race(self.known(depths), depths, self.scores.shape[1], self.covariate)
        while ((depths := race.next_depths(stop_when_settled=stop_when_settled)) != race.depths).any():
            yield (race := Race(self.known(depths), depths, race.items, self.covariate))

    def finish(self, budget=np.inf):
        """The race when it stops by itself or the budget is spent."""
        for race in self.rounds(stop_when_settled=True):
            if self.cost(race.depths) >= budget:
                break
        return race


def covers(race, truth):
    estimates = adjusted_estimates(race.scores)
    return (estimates.bounds[0] <= truth) & (truth <= estimates.bounds[1]), estimates.values - truth
