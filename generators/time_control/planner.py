"""Plans: for each sentence yet to be written, a latent, and then a 0 or 1 for each heading that it could open."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from generators.time_control.bridges import fitted_scale, sample_bridge
from metrics.arrays import Flags, Floats
from metrics.documents import Document, section_name

PLANS_FILE = "plans.safetensors"


def heading_marks(documents: Sequence[Document], headings: Sequence[str]) -> Floats:
    """[sentence, heading]: 1 where the sentence opens that section."""
    marks = np.zeros((sum(len(document) for document in documents), len(headings)))
    first_row = 0
    for document in documents:
        for section in document.spans():
            name = section_name(document.sections[section.start])
            marks[first_row + section.start] = [heading == name for heading in headings]
        first_row += len(document)
    return marks


def planning_arrays(
    documents: Sequence[Document], paths: Sequence[Floats], headings: Sequence[str]
) -> dict[str, NDArray[Any]]:
    """What `PLANS_FILE` holds: the training documents' latents, and which open or close a section. No text is kept."""
    edges = [_section_edges(document) for document in documents]
    is_edge = [np.isin(range(len(path)), lines) for path, lines in zip(paths, edges, strict=True)]
    return {
        "latents": np.concatenate(paths, dtype=np.float32),
        "marks": heading_marks(documents, headings).astype(bool),
        "lengths": np.array([len(path) for path in paths]),
        "edges": np.concatenate(is_edge),
        "outline_scale": fitted_scale(paths, edges),
    }


def _section_edges(document: Document) -> list[int]:
    edges = []
    for section in document.spans():
        edges += [section[0], section[-1]]
    return edges


class _Template(NamedTuple):
    """A training document that a plan follows. Each array has a row for each sentence."""

    latents: Floats
    # Whether it opens or closes a section.
    is_edge: Flags
    marks: Flags


class Planner:
    """Samples plans, from the `planning_arrays` of a training and the scale of its bridges."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], scale: Sequence[float]) -> None:
        self._lengths = arrays["lengths"]
        self._ends = self._lengths.cumsum()
        self._arrays = arrays
        self._scale = np.array(scale)

    def _choose_template(self, given: int, rng: np.random.Generator) -> _Template:
        """A random training document with more sentences than are given, or else the longest."""
        longer = np.flatnonzero(self._lengths > given)
        chosen = rng.choice(longer) if len(longer) else self._lengths.argmax()
        rows = slice(self._ends[chosen] - self._lengths[chosen], self._ends[chosen])
        return _Template(self._arrays["latents"][rows], self._arrays["edges"][rows], self._arrays["marks"][rows])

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
        template = self._choose_template(given, rng)
        template_length = len(template.latents)
        count = max(count or template_length - given, fewest)
        steps = given + count - 1
        # From a line of the template to one of the new document.
        stretch = steps / (template_length - 1)
        is_infilling = len(after) > 0
        borrowed = []
        if outline and not waypoints and not is_infilling:
            borrowed = np.flatnonzero(template.is_edge).tolist()

        # Where two pins fall on one line, the later one here wins.
        pins = {round(line * stretch): template.latents[line] for line in (*borrowed, template_length - 1, 0)}
        pins |= dict(enumerate(before))
        pins |= dict(enumerate(after, start=len(before) + count))
        pins |= {len(before) + round(time * (count - 1)): latent for time, latent in waypoints.items()}
        scale = self._arrays["outline_scale"] if borrowed else self._scale
        path = sample_bridge(pins, scale / max(steps, 1), rng)
        latents = path[len(before) : len(before) + count]

        if is_infilling:
            marks = np.zeros((count, template.marks.shape[1]))
        else:
            marks = _stretched_marks(template.marks, stretch, len(before), count, opened)
        return np.hstack([latents, marks])


def _stretched_marks(template: Flags, stretch: float, prompt_length: int, count: int, opened: Sequence[int]) -> Floats:
    """[new sentence, heading]: the template's headings, less those that the prompt has passed."""
    marks = np.zeros((count, template.shape[1]))
    headings = np.argwhere(template).tolist()
    last_passed = max((line for line, heading in headings if heading in opened), default=-1)
    if prompt_length:
        # A prompt with no heading is in the first section.
        last_passed = max(last_passed, 0)
    first_free = 0
    for template_line, heading in headings:
        # A heading that the prompt has overrun takes the next free line.
        line = max(round(template_line * stretch) - prompt_length, first_free)
        if template_line > last_passed and line < count:
            marks[line, heading] = 1
            first_free = line + 1
    return marks
