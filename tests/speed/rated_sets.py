from typing import NamedTuple

import numpy as np

from evalhub.readers import read_items, read_outputs, read_ratings
from tests.shared_data import DATA


class RatedSet(NamedTuple):
    title: str
    sources: list
    references: list
    systems: dict
    # [system, item] mean ratings, by criterion.
    ratings: dict

    @property
    def outputs(self):
        return [output for outputs in self.systems.values() for output in outputs]


def rated_set(name, chosen):
    items = read_items(DATA / name / "items.jsonl")
    systems = {
        system.name: system.samples[""] for system in read_outputs([DATA / name / "outputs.jsonl"], items.ids).systems
    }
    rows, given = {system: row for row, system in enumerate(systems)}, {}
    for rating in read_ratings(DATA / name / "ratings.csv", items.ids).rows:
        given.setdefault(rating.criterion, {}).setdefault((rows[rating.system], rating.position), []).append(
            rating.score
        )
    ratings = {criterion: np.full((len(systems), len(items.ids)), np.nan) for criterion in given}
    for criterion, cells in given.items():
        for cell, scores in cells.items():
            ratings[criterion][cell] = np.mean(scores)
    return RatedSet(
        f"{name}, {len(items.ids[chosen])} × {len(systems)}",
        items.sources[chosen],
        [[text for text in texts if text] for texts in items.references.texts[chosen]],
        {system: outputs[chosen] for system, outputs in systems.items()},
        {criterion: means[:, chosen] for criterion, means in ratings.items()},
    )
