"""Plans: for each sentence yet to be written, a latent, and then a 0 or 1 for each heading that it could open."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from generators.time_control.bridges import fitted_scale, sample_bridge
from metrics.arrays import Floats
from metrics.documents import Document, section_name

PLANS_FILE = "plans.safetensors"


def heading_marks(documents: Sequence[Document], headings: Sequence[str]) -> Floats:
    """[sentence, heading]: 1 where the sentence opens that section."""
    marks, start = np.zeros((sum(map(len, documents)), len(headings))), 0
    for document in documents:
        for span in document.spans():
            marks[start + span.start] = [name == section_name(document.sections[span.start]) for name in headings]
        start += len(document)
    return marks


def planning_arrays(documents: Sequence[Document], paths: Sequence[Floats], headings: Sequence[str]) -> dict[str, Any]:
    """The training documents' latents, and which of them open or close a section. No text is kept."""
    edges = [[at for span in document.spans() for at in (span[0], span[-1])] for document in documents]
    return {
        "latents": np.concatenate(paths, dtype=np.float32),
        "marks": heading_marks(documents, headings).astype(bool),
        "lengths": np.array(list(map(len, paths))),
        "edges": np.concatenate([np.isin(range(len(path)), own) for path, own in zip(paths, edges, strict=True)]),
        "outline_scale": fitted_scale(paths, edges),
    }


class Planner:
    def __init__(self, arrays: Mapping[str, Any], scale: Sequence[float]) -> None:
        self._lengths, self._scale = arrays["lengths"], np.array(scale)
        self._outline_scale = arrays["outline_scale"]
        self._paths, self._edges, self._marks = (
            np.split(arrays[name], self._lengths.cumsum()[:-1]) for name in ("latents", "edges", "marks")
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
        opened: Sequence[int] = (),
    ) -> Floats:
        """The plan of the new sentences, between the latents `before` and `after` them.

        What these leave open comes from one training document: the start, the end, the length unless there is a
        `count`, the headings that follow those already `opened`, and with `outline` the latents at its sections' edges.
        A waypoint's time is from 0 to 1 over the new sentences.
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
        latents = sample_bridge(pins, scale / max(given + count - 1, 1), rng)[len(before) :][:count]
        marks, free = np.zeros((count, self._marks[chosen].shape[1])), 0
        places = np.argwhere(self._marks[chosen]).tolist() if not len(after) else []
        passed = max((at for at, heading in places if heading in opened), default=-1)
        for at, heading in places:
            # A prompt with no heading is in the first section. A heading that it has overrun takes the next free line.
            line = max(round(at * stretch) - len(before), free)
            if at > passed and (at or not len(before)) and line < count:
                marks[line, heading], free = 1, line + 1
        return np.hstack([latents, marks])
