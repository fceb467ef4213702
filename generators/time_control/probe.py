"""The order probe: from two sentences' latents, a linear model says which comes first."""

from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from generators.time_control.collection import Collection
from metrics.arrays import Floats, Ints
from metrics.stats.bootstrap import interval, resampled_means
from metrics.stats.floats import or_none

_PENALTIES = (3000, 100, 1)
# A bootstrap of fewer documents gives too narrow an interval.
_FEWEST_RESAMPLED = 30


def pairs_of(collection: Collection, part: str, distance: int) -> Ints:
    """[pair, (document, earlier row, later row)]. Outside training, no two texts that share a training document."""
    texts = [" ".join(text.casefold().split()) for text in collection.sentences]
    homes: dict[str, set[int]] = defaultdict(set)
    for document in collection.parts["train"] if part != "train" else ():
        for text in texts[collection.spans[document]]:
            homes[text].add(document)
    pairs = [
        (document, row, row + distance)
        for document in collection.parts[part]
        for row in range(collection.spans[document].start, collection.spans[document].stop - distance)
        if homes[texts[row]].isdisjoint(homes[texts[row + distance]])
    ]
    return np.array(pairs, np.int64).reshape(-1, 3)


def probe(collection: Collection, latents: Floats, distance: int, part: str = "held_out") -> dict[str, Any]:
    """The accuracy in percent, with a 95% interval over documents. None where no documents are long enough.

    With each pair shown in both orders, the best linear model of [a, b, b - a] has no intercept and reads only b - a.
    The validation documents choose its penalty, and Newton's method fits it to convergence.
    """
    training, validation, tested = (pairs_of(collection, name, distance) for name in ("train", "validation", part))
    if len(training) < 2 or not len(tested):
        return {"accuracy": None, "low": None, "high": None, "pairs": 0}

    def steps(pairs: Ints) -> Floats:
        return latents[pairs[:, 2]] - latents[pairs[:, 1]]

    def credit(pairs: Ints, weights: Floats) -> Floats:
        return np.asarray((np.sign(steps(pairs) @ weights) + 1) / 2)

    signs, fits = np.resize([1, -1], len(training)), []
    inputs = steps(training) * signs[:, None]
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False, warm_start=True, tol=1e-6)
    for penalty in _PENALTIES:
        fits.append(model.set_params(C=1 / penalty).fit(inputs, signs).coef_[0].copy())
    right = credit(tested, max(fits, key=lambda weights: credit(validation, weights).sum()))
    documents = np.unique(tested[:, 0], return_inverse=True)[1]
    means = resampled_means(np.stack([np.bincount(documents, right), np.bincount(documents)], 1, dtype=float)[None])[
        :, 0
    ]
    low, high = (or_none(float(end)) for end in interval(100 * means[:, 0] / means[:, 1]))
    bounds = {"low": low, "high": high} if documents.max() + 1 >= _FEWEST_RESAMPLED else {"low": None, "high": None}
    return {"accuracy": 100 * float(right.mean()), **bounds, "pairs": len(tested)}
