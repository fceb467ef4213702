"""How many ratings a find-best campaign needs, on real ratings, and whether its intervals hold."""

from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.stats import spearmanr

from evalhub.readers import read_items, read_outputs, read_ratings
from metrics import score
from metrics.stats.jackknife import t_quantile
from metrics.stats.race import Estimates
from metrics.stats.significance import LEVEL
from tests.replay import Replay, covers, has_sole_leader, simulated, some_pair_differs
from tests.shared_data import DATA

SETS = {"summeval": "coherence", "mqm-ted-en-de": "mqm", "wmt24-en-zh": "esa", "webnlg2020": "fluency"}
RACES, STOPPED_RACES, UNIFORM_RUNS = 1000, 200, 5000
EQUAL_RACES = 500
ERROR_HEADINGS = "Some pair differs", "A given pair, uncorrected", "A sole leader", "Coverage"
# How many systems, how their ratings are simulated, and how the race is stopped.
EQUAL_SYSTEMS = {
    "2 systems": (2, {"shift": 5}, {}),
    "3 systems": (3, {"shift": 5}, {}),
    "5 systems": (5, {}, {}),
    "12 systems": (12, {}, {}),
    "8 systems, 3 raters far apart": (8, {"raters": 3, "shift": 7, "strictness": 1}, {}),
    "8 systems, skewed scores": (8, {"skewed": True}, {}),
    "6 systems, most texts shared": (6, {"copies": 0.8}, {}),
    "8 systems, budget 100": (8, {"shift": 10}, {"budget": 100}),
    "4 systems, going on to 300": (4, {"items": 300}, {"budget": 300, "stop_when_settled": False}),
}


class RatedOutputs:
    """The items on which every system is rated. A text's ratings can be pooled over the systems that wrote it."""

    def __init__(self, name, pooled=True):
        folder = DATA / name
        if (folder / "items.jsonl").exists():
            items = read_items(folder / "items.jsonl")
            ids, references, files = items.ids, items.references.texts, [folder / "outputs.jsonl"]
        else:
            references = [[line] for line in (folder / "refA.txt").read_text().split("\n")[:-1]]
            ids, files = [str(line + 1) for line in range(len(references))], sorted(folder.glob("systems/*.txt"))
        outputs = {system.name: system.samples[""] for system in read_outputs(files, ids).systems}
        keys = outputs if pooled else {system: [system] * len(ids) for system in outputs}
        ratings, raters = defaultdict(list), defaultdict(list)
        for row in read_ratings(folder / "ratings.csv", ids).rows:
            if row.criterion == SETS[name]:
                text = row.position, keys[row.system][row.position]
                ratings[text].append(row.score)
                raters[text].append(row.rater)
        rated = [at for at in range(len(ids)) if all((at, texts[at]) in ratings for texts in keys.values())]
        numbers = {key: number for number, key in enumerate(ratings)}
        self.texts = np.array([[numbers[at, texts[at]] for at in rated] for texts in keys.values()])
        self.sizes, self.ratings = np.array(list(map(len, ratings.values()))), np.concatenate(list(ratings.values()))
        self.raters = np.unique(np.concatenate(list(raters.values())), return_inverse=True)[1]
        self.truth = np.array(list(map(np.mean, ratings.values())))[self.texts].mean(axis=1)
        systems = {system: [texts[at] for at in rated] for system, texts in outputs.items()}
        scores = score(systems, [list(filter(None, references[at])) for at in rated], ["chrf"])
        self.chrf = np.array([row["chrf"].value for row in scores.values()])

    def truth_without_raters(self):
        """The systems' least-squares effects in score = system + item + rater, over all ratings."""
        systems, items = np.indices(self.texts.shape).reshape(2, -1)
        sizes, ends = self.sizes[self.texts.ravel()], np.cumsum(self.sizes)[self.texts.ravel()]
        ratings = np.concatenate([np.arange(end - size, end) for end, size in zip(ends, sizes, strict=True)])
        weights = np.repeat(sizes**-0.5, sizes)
        factors = np.repeat(systems, sizes), np.repeat(items, sizes), self.raters[ratings]
        design = sparse.hstack([sparse.csr_array((weights, (np.arange(len(ratings)), levels))) for levels in factors])
        return lsqr(design, weights * self.ratings[ratings], atol=1e-10, btol=1e-10)[0][: len(self.texts)]

    def replay(self, seed, with_metric=False):
        """Items and systems in a new order, and one of each text's real ratings. Also that order of the systems."""
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(self.texts))
        texts = rng.permutation(self.texts[rows], axis=1)
        drawn = (np.cumsum(self.sizes) - 1 - rng.integers(self.sizes))[texts]
        covariate = self.chrf[rows] if with_metric else None
        return Replay(texts, self.ratings[drawn], self.raters[drawn], covariate), rows

    def uniform(self, items):
        """The mean ratings and shortfall when every system is rated on the same so many items."""
        results = []
        for replay, rows in map(self.replay, range(UNIFORM_RUNS)):
            truth = self.truth[rows]
            leader = replay.scores[:, :items].mean(axis=1).argmax()
            results.append((len(np.unique(replay.texts[:, :items])), truth.max() - truth[leader]))
        return np.mean(results, axis=0)

    def shortfalls(self, most, with_metric):
        """The race's mean shortfall at each number of ratings. A round counts only once it is complete."""
        curves = np.full((RACES, most + 1), np.nan)
        for seed, curve in enumerate(curves):
            replay, rows = self.replay(seed, with_metric)
            truth = self.truth[rows]
            for race in replay.rounds(stop_when_settled=False):
                if (cost := replay.cost(race.depths)) > most:
                    break
                curve[cost:] = truth.max() - truth[race.leader]
        return curves.mean(axis=0)


def rows(sets=(*((name, True) for name in SETS), ("mqm-ted-en-de", False))):
    for name, pooled in sets:
        data = RatedOutputs(name, pooled)
        uniform = {items: data.uniform(items) for items in (data.texts.shape[1] // 2, data.texts.shape[1] // 4)}
        most = int(0.8 * max(cost for cost, _ in uniform.values()))
        curves = {"Race": data.shortfalls(most, False), "Race with chrF": data.shortfalls(most, True)}
        for items, (cost, shortfall) in uniform.items():
            row = {
                "Data": f"{name}, {SETS[name] if pooled else 'nothing shared'}",
                "Items": str(items),
                "Uniform's ratings": f"{cost:,.0f}",
            }
            row["Its shortfall"] = f"{shortfall:.2g}"
            for title, curve in curves.items():
                # From there on it stays as low.
                needed = np.flatnonzero(~(curve <= shortfall)).max() + 1
                row[title] = f"{needed / cost:.0%}" if needed <= most else f"over {most / cost:.0%}"
            yield row


def _below_the_leader(values, truth):
    """The mean error, the root mean square error and Spearman's correlation, among all but the highest value."""
    rest = np.arange(len(values)) != values.argmax()
    errors = (values - truth)[rest]
    return errors.mean(), np.sqrt((errors**2).mean()), spearmanr(values[rest], truth[rest]).statistic


def _plain_estimates(race):
    """The control: each system's mean and Student's interval, as if its number of ratings had been fixed."""
    means = np.nanmean(race.scores, axis=1)
    margins = t_quantile(race.counts - 1) * np.nanstd(race.scores, axis=1, ddof=1) / np.sqrt(race.counts)
    return Estimates(means, np.stack([means - margins, means + margins]), None)


def validity_rows():
    for name in SETS:
        data, costs, figures = RatedOutputs(name), [], defaultdict(list)
        without_raters = data.truth_without_raters()
        for replay, rows in map(data.replay, range(STOPPED_RACES)):
            truth, fair_truth = data.truth[rows], without_raters[rows]
            race = replay.finish()
            costs.append(replay.cost(race.depths))
            for title, estimates in {"adjusted": replay.estimates(race), "plain": _plain_estimates(race)}.items():
                below = _below_the_leader(estimates.values, truth)
                leaders_error = (estimates.values - truth)[estimates.values.argmax()]
                fair_spearman = _below_the_leader(estimates.values, fair_truth)[2]
                figures[title].append((*below, fair_spearman, leaders_error, covers(estimates, truth).mean()))
        for title, measured in figures.items():
            bias, error, spearman, fair_spearman, leaders_bias, coverage = np.mean(measured, axis=0)
            yield {
                "Data": name,
                "Ratings": f"{np.mean(costs):,.0f} of {len(np.unique(data.texts)):,}",
                "Span": f"{np.ptp(data.truth):.2f}",
                "Mean": title,
                "Bias": f"{bias:+.2f}",
                "RMS error": f"{error:.2f}",
                "Spearman": f"{spearman:.2f}",
                "With raters removed": f"{fair_spearman:.2f}",
                "Leader's bias": f"{leaders_bias:+.2f}",
                "Coverage": f"{coverage:.1%}",
            }


def error_rows():
    """Equal systems and raters of unequal strictness, at the moment when the race stops."""
    for title, (systems, design, stopping) in EQUAL_SYSTEMS.items():
        truth, figures = np.zeros(systems), []
        for seed in range(EQUAL_RACES):
            replay = simulated(seed, truth, **design)
            estimates = replay.estimates(replay.finish(**stopping))
            per_pair = (estimates.p_values < LEVEL).sum() / (systems * (systems - 1))
            coverage = covers(estimates, truth).mean()
            figures.append((some_pair_differs(estimates), per_pair, has_sole_leader(estimates), coverage))
        shares = [f"{share:.1%}" for share in np.mean(figures, axis=0)]
        yield {"Design": title} | dict(zip(ERROR_HEADINGS, shares, strict=True))
    yield _closed_early_row()


def _closed_early_row():
    """An owner who looks after each round, and closes at the first difference."""
    replays = (simulated(seed, np.zeros(2), shift=5) for seed in range(STOPPED_RACES))
    closed = [
        any(some_pair_differs(replay.estimates(race)) for race in replay.rounds(stop_when_settled=False))
        for replay in replays
    ]
    row = {"Design": "2 systems, closed at the first difference"}
    return row | dict(zip(ERROR_HEADINGS, [f"{np.mean(closed):.1%}", "", "", ""], strict=True))
