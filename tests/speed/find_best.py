"""How many ratings a find-best campaign needs, on real ratings, and whether its intervals hold."""

from collections import defaultdict

import numpy as np

from evalhub.benchmarks.readers import read_items, read_outputs, read_ratings
from metrics import score
from tests.replay import Replay, covers
from tests.shared_data import DATA

SETS = {"summeval": "coherence", "mqm-ted-en-de": "mqm", "wmt24-en-zh": "esa", "webnlg2020": "fluency"}
RACES, STOPPED_RACES, UNIFORM_RUNS = 1000, 400, 5000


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
        ratings = defaultdict(list)
        for row in read_ratings(folder / "ratings.csv", ids).rows:
            if row.criterion == SETS[name]:
                ratings[row.position, keys[row.system][row.position]].append(row.score)
        rated = [at for at in range(len(ids)) if all((at, texts[at]) in ratings for texts in keys.values())]
        numbers = {key: number for number, key in enumerate(ratings)}
        self.texts = np.array([[numbers[at, texts[at]] for at in rated] for texts in keys.values()])
        self.sizes, self.ratings = np.array(list(map(len, ratings.values()))), np.concatenate(list(ratings.values()))
        self.truth = np.array(list(map(np.mean, ratings.values())))[self.texts].mean(axis=1)
        systems = {system: [texts[at] for at in rated] for system, texts in outputs.items()}
        scores = score(systems, [list(filter(None, references[at])) for at in rated], ["chrf"])
        self.chrf = np.array([row["chrf"].value for row in scores.values()])

    def replay(self, seed, with_metric=False):
        """Items and systems in a new order, and one of each text's real ratings. Also the true means in that order."""
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(self.texts))
        texts = rng.permutation(self.texts[rows], axis=1)
        drawn = self.ratings[np.cumsum(self.sizes) - 1 - rng.integers(self.sizes)]
        return Replay(texts, drawn[texts], self.chrf[rows] if with_metric else None), self.truth[rows]

    def uniform(self, items):
        """The mean ratings and shortfall when every system is rated on the same so many items."""
        results = []
        for replay, truth in map(self.replay, range(UNIFORM_RUNS)):
            leader = replay.scores[:, :items].mean(axis=1).argmax()
            results.append((len(np.unique(replay.texts[:, :items])), truth.max() - truth[leader]))
        return np.mean(results, axis=0)

    def shortfalls(self, most, with_metric):
        """The race's mean shortfall at each number of ratings. A round counts only once it is complete."""
        curves = np.full((RACES, most + 1), np.nan)
        for seed, curve in enumerate(curves):
            replay, truth = self.replay(seed, with_metric)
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


def validity_rows():
    for name in SETS:
        data, covered, errors, costs, shortfalls, leaders = RatedOutputs(name), [], [], [], [], []
        for replay, truth in map(data.replay, range(STOPPED_RACES)):
            race = replay.finish()
            inside, error = covers(race, truth)
            covered.append(inside)
            errors.append(error)
            leaders.append((inside[race.leader], error[race.leader]))
            costs.append(replay.cost(race.depths))
            shortfalls.append(truth.max() - truth[race.leader])
        yield {
            "Data": name,
            "Ratings when it stops": f"{np.mean(costs):,.0f} of {len(np.unique(data.texts)):,}",
            "Shortfall": f"{np.mean(shortfalls):.2g}",
            "Coverage": f"{np.mean(covered):.1%}",
            "Of the leader": f"{np.mean(leaders, axis=0)[0]:.1%}",
            "Leader's bias": f"{np.mean(leaders, axis=0)[1]:+.2f}",
            "Mean bias": f"{np.mean(errors):+.2f}",
            "SD of a rating": f"{data.ratings.std():.2f}",
        }
