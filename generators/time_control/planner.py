"""Plans: a latent for each sentence of a document that is yet to be written."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from generators.time_control.bridges import fitted_scale, sample_bridge
from metrics.arrays import Floats
from metrics.documents import Document

PLANS_FILE = "plans.safetensors"


def planning_arrays(documents: Sequence[Document], paths: Sequence[Floats]) -> dict[str, Any]:
    """The training documents' latents, and which of them open or close a section. No text is kept."""
    edges = [[at for span in document.spans() for at in (span[0], span[-1])] for document in documents]
    return {
        "latents": np.concatenate(paths, dtype=np.float32),
        "lengths": np.array(list(map(len, paths))),
        "edges": np.concatenate([np.isin(range(len(path)), own) for path, own in zip(paths, edges, strict=True)]),
        "outline_scale": fitted_scale(paths, edges),
    }


class Planner:
    def __init__(self, arrays: Mapping[str, Any], scale: Sequence[float]) -> None:
        self._lengths, self._scale = arrays["lengths"], np.array(scale)
        self._outline_scale = arrays["outline_scale"]
        self._paths, self._edges = (
            np.split(arrays[name], self._lengths.cumsum()[:-1]) for name in ("latents", "edges")
        )

    def plan(
        self,
        rng: np.random.Generator,
        before: Floats,
        after: Floats,
        waypoints: Mapping[float, Floats],
        *,
        count: int = 0,
        fewest: int = 1,
        outline: bool = False,
    ) -> Floats:
        """The latents of the new sentences, between those given `before` and `after` them.

        What these leave open comes from one training document: the start, the end, the length unless there is a
        `count`, and with `outline` the edges of its sections. A waypoint's time is from 0 to 1 over the new sentences.
        """
        given = len(before) + len(after)
        longer = np.flatnonzero(self._lengths > given)
        chosen = rng.choice(longer) if len(longer) else self._lengths.argmax()
        model, count = self._paths[chosen], max(count or self._lengths[chosen] - given, fewest)
        borrowed: Any = np.flatnonzero(self._edges[chosen]) if outline and not waypoints and not len(after) else []
        stretch = (given + count - 1) / (len(model) - 1)
        pins = {round(at * stretch): model[at] for at in (*borrowed, len(model) - 1, 0)}
        pins |= dict(enumerate(before)) | dict(enumerate(after, len(before) + count))
        pins |= {len(before) + round(time * (count - 1)): latent for time, latent in waypoints.items()}
        scale = self._outline_scale if len(borrowed) else self._scale
        return sample_bridge(pins, scale / max(given + count - 1, 1), rng)[len(before) :][:count]
