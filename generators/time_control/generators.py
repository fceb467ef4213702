"""Time Control and its two baselines, as generators."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, cast

import numpy as np
from pydantic import Field, field_validator

from generators import helpers
from generators.base import PIECE_BATCHES, BatchGenerator, BatchOutput, Generator, PartOptions
from generators.tasks import Problem
from generators.time_control.collection import LONGEST_DOCUMENT
from generators.time_control.records import ModelFacts
from metrics.documents import Document
from metrics.errors import InputError
from metrics.neural.base import ModelName
from metrics.neural.trained import features_model, training_of

if TYPE_CHECKING:
    from generators.time_control.planner import Planner
    from generators.time_control.writing import DocumentState, DocumentWriter

# A time from 0 to 1, a colon and a sentence.
_WAYPOINT = re.compile(r"\s*(0(?:\.\d+)?|1(?:\.0+)?)\s*:\s*(\S.*)")


class DocumentOptions(PartOptions):
    """The options of every generator of long documents."""

    model: ModelName = ""
    """The folder of the model that writes, which `evalhub train` makes under this generator's name."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Lower precision is faster on hardware made for it, and changes outputs."""
    sentences: int = Field(0, ge=0, le=LONGEST_DOCUMENT)
    """How many sentences to write. 0 means one in infilling, and otherwise as many as the plan or the model decides."""
    min_tokens: int = Field(0, ge=0, le=32_768)
    """The document may not end before it has this many tokens, which the paper calls forced long generation."""
    max_tokens: int = Field(4096, ge=1, le=32_768)
    """The most tokens that an output may have."""
    temperature: float = Field(1, ge=0.01, le=100)
    """The logits are divided by this, so a value below 1 favours the likely tokens."""
    top_p: float = Field(0.95, ge=0.01, le=1)
    """Sample among the likeliest tokens that have this much probability."""
    batch_size: int = Field(16, ge=1, le=256)
    """How many documents are written at once."""


class PlanOptions(DocumentOptions):
    """Time Control's options, which add those of its plan."""

    outline: bool = True
    """Pin the bridge where the sections of a training document begin and end, and not only at its two ends."""
    waypoints: str = Field("", max_length=20_000)
    """Your own pins, such as `0.3: It was founded in 1850. | 0.8: It lies on a river.`, replace the outline."""
    write_headings: bool = True
    """Put the plan's headings in, and allow no others. Otherwise they only steer the decoder."""
    shuffle_plan: bool = False
    """Shuffle the plan's sentences. This is a control, which shows whether the decoder uses its plan."""

    @field_validator("waypoints")
    @classmethod
    def _readable(cls, text: str) -> str:
        if text.strip() and len(_parse_waypoints(text)) != len(text.split("|")):
            raise ValueError("each needs its own time from 0 to 1, a colon and a sentence, with | between them")
        return text


def _parse_waypoints(text: str) -> dict[float, str]:
    """By its time, the sentence of each waypoint that can be read."""
    waypoints = {}
    for part in text.split("|"):
        match = _WAYPOINT.fullmatch(part)
        if match:
            time, sentence = match.groups()
            waypoints[float(time)] = sentence.strip()
    return waypoints


OptionsT = TypeVar("OptionsT", bound=DocumentOptions)


class LongGenerator(BatchGenerator[OptionsT]):
    """Writes whole documents, a sentence on each line, with a decoder from `evalhub train`."""

    # The kind of training that makes its model.
    kind: ClassVar[str]
    options_type: ClassVar[type[PartOptions]] = DocumentOptions
    guided = False
    tasks: ClassVar[tuple[str, ...]] = ("document", "continuation", "infilling", "abductive", "plain")
    presets = {"fast": {}, "paper": {"": {"top_p": 0.99, "outline": False}}}

    def check(self) -> None:
        command = helpers.train_command(self.kind)
        found = helpers.require_helper(self.checkpoints.get("model"), self.kind, "model", command)
        if "decoder" not in self.facts:
            raise helpers.refusal(f"The model {found.name!r} was trained without a decoder.", "model", command)
        if self.options.min_tokens > self.options.max_tokens:
            raise InputError("min_tokens is more than max_tokens.")
        super().check()

    @property
    def facts(self) -> ModelFacts:
        """What the model's training stored."""
        return cast(ModelFacts, training_of(self.checkpoints["model"]))

    @cached_property
    def writer(self) -> "DocumentWriter":
        """The loaded decoder."""
        from generators.time_control.writing import DocumentWriter
        from metrics.neural.runtime.loading import load_cached

        return load_cached(DocumentWriter, self.checkpoints["model"])

    def load(self, generator: Generator[Any]) -> None:
        # This loads the model, and fills a table of tokens that is made on first use.
        self.writer.blank.any()

    def tokenize(self, document: Document) -> list[list[int]]:
        """The tokens of each of its lines."""
        return [self.writer.lines.tokenize(line) for line in document.lines()]

    @abstractmethod
    def prepare(self, state: "DocumentState", before: Document, after: Document) -> "DocumentState":
        """Add the method's own prompt or plan to a document that would only continue the text `before`."""

    @property
    def piece_size(self) -> int:
        return PIECE_BATCHES * self.options.batch_size

    def decode_all(
        self, problems: Sequence[Problem], seeds: Sequence[int], on_step: Callable[[], None]
    ) -> Iterator[BatchOutput]:
        options = self.options
        # Each is prepared only when the batch has room for it.
        states = (self._start(index, problem, seeds[index]) for index, problem in enumerate(problems))
        return self.writer.write(
            states,
            on_step,
            batch_size=options.batch_size,
            temperature=options.temperature,
            top_p=options.top_p,
            min_tokens=options.min_tokens,
            max_tokens=options.max_tokens,
        )

    def _start(self, index: int, problem: Problem, seed: int) -> "DocumentState":
        from generators.time_control.writing import DocumentState

        before = Document.of(problem.left or problem.source, self.facts["speakers"])
        after = Document.of(problem.right, self.facts["speakers"])
        count = self.options.sentences
        if not count and len(after):
            count = 1
        state = DocumentState(index, np.random.default_rng(seed), self.tokenize(before), count=count)
        return self.prepare(state, before, after)


class DocumentLm(LongGenerator[DocumentOptions]):
    """Time Control's decoder, fine-tuned in the same way without latents. It never sees the text after a gap."""

    title = "Document LM"
    kind = "document-lm"

    def prepare(self, state: "DocumentState", before: Document, after: Document) -> "DocumentState":
        return state


class Ilm(LongGenerator[DocumentOptions]):
    """Infilling by language modelling (Donahue et al. 2020), with blanks of whole sentences."""

    title = "ILM"
    kind = "ilm"
    tasks = ("infilling", "abductive")

    def prepare(self, state: "DocumentState", before: Document, after: Document) -> "DocumentState":
        from generators.time_control.lines import first_that_fit, last_that_fit
        from generators.time_control.writing import DocumentState

        # The sentences nearest the gap, so that the answers fit in the window too.
        room = self.writer.window // 4
        left = last_that_fit(self.tokenize(before), room)
        right = first_that_fit(self.tokenize(after), room)
        count = state.count or 1
        gap = range(len(left), len(left) + count)
        prompt = self.writer.lines.with_blanks(left + [[] for _ in gap] + right, gap)
        return DocumentState(state.index, state.rng, prompt, count=count)


class TimeControl(LongGenerator[PlanOptions]):
    """Samples a latent for each sentence along a Brownian bridge, and writes to that plan (Wang et al. 2022)."""

    title = "Time Control"
    kind = "time-control"
    options_type = PlanOptions

    def check(self) -> None:
        super().check()
        # This refuses an encoder whose frozen model has changed.
        features_model(self.checkpoints["model"])

    @cached_property
    def planner(self) -> "Planner":
        """It draws on the paths of the training documents."""
        from safetensors.numpy import load_file

        from generators.time_control.planner import PLANS_FILE, Planner

        return Planner(load_file(str(self.checkpoints["model"].file(PLANS_FILE))), self.facts["scale"])

    def prepare(self, state: "DocumentState", before: Document, after: Document) -> "DocumentState":
        from generators.time_control.planner import heading_marks
        from metrics.neural.runtime.latents import LatentEncoder
        from metrics.neural.runtime.loading import load_cached

        options = self.options
        headings = self.facts["headings"]
        waypoints = _parse_waypoints(options.waypoints)
        encoder = load_cached(LatentEncoder, self.checkpoints["model"])
        latents_before = encoder.latents(before.sentences, cached=False)
        latents_after = encoder.latents(after.sentences, cached=False)
        waypoint_latents = encoder.latents(list(waypoints.values()), cached=False)
        marks_before = heading_marks([before], headings)
        sentences_for_min_tokens = math.ceil(options.min_tokens / self.facts["decoder"]["sentence_tokens"])

        plan = self.planner.plan(
            state.rng,
            latents_before,
            latents_after,
            dict(zip(waypoints, waypoint_latents, strict=True)),
            count=state.count,
            fewest=max(sentences_for_min_tokens, len(waypoints), 1),
            outline=options.outline,
            opened=np.flatnonzero(marks_before.any(0)).tolist(),
        )
        if options.shuffle_plan:
            plan = state.rng.permutation(plan)
        state.plan = np.concatenate([np.hstack([latents_before, marks_before]), plan])
        state.count = len(plan)
        if options.write_headings and headings:
            state.headings = {}
            for line, heading in np.argwhere(plan[:, -len(headings) :]).tolist():
                state.headings[len(before) + line] = self.writer.lines.tokenize(f"[{headings[heading]}]")
        return state
