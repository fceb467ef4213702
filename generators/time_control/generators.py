"""Time Control and its two baselines, as generators."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

import numpy as np
from pydantic import Field, field_validator

from generators import helpers
from generators.base import PIECE_BATCHES, BatchGenerator, Generator, PartOptions
from generators.tasks import Problem
from generators.time_control.collection import LONGEST_DOCUMENT
from metrics.documents import Document
from metrics.errors import InputError
from metrics.neural.base import ModelName
from metrics.neural.trained import features_model, training_of

if TYPE_CHECKING:
    from generators.time_control.planner import Planner
    from generators.time_control.writing import DocumentState, DocumentWriter

_WAYPOINT = re.compile(r"\s*(0(?:\.\d+)?|1(?:\.0+)?)\s*:\s*(\S.*)")


class DocumentOptions(PartOptions):
    model: ModelName = ""
    """A folder from `evalhub train`, of the kind that has this generator's name."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Lower precision is faster on hardware made for it, and changes outputs."""
    sentences: int = Field(0, ge=0, le=LONGEST_DOCUMENT)
    """How many to write. 0: one in infilling, and otherwise as many as the plan or the model decides."""
    min_tokens: int = Field(0, ge=0, le=32_768)
    """Forced-long generation: the document may not end sooner."""
    max_tokens: int = Field(4096, ge=1, le=32_768)
    """The longest output."""
    temperature: float = Field(1, ge=0.01, le=100)
    top_p: float = Field(0.95, ge=0.01, le=1)
    """Sample among the likeliest tokens that have this much probability."""
    batch_size: int = Field(16, ge=1, le=256)
    """How many documents are written at once."""


class PlanOptions(DocumentOptions):
    outline: bool = True
    """Pin the bridge where the sections of a training document begin and end, and not only at its two ends."""
    waypoints: str = Field("", max_length=20_000)
    """Your own pins in their place, such as `0.3: It was founded in 1850. | 0.8: It lies on a river.`"""
    write_headings: bool = True
    """Put the plan's headings in, and allow no others. Otherwise they only steer the decoder."""
    shuffle_plan: bool = False
    """A control, which shows whether the decoder uses its plan."""

    @field_validator("waypoints")
    @classmethod
    def _readable(cls, text: str) -> str:
        if len(_waypoints(text)) != (text.count("|") + 1 if text.strip() else 0):
            raise ValueError("each needs its own time from 0 to 1, a colon and a sentence, with | between them")
        return text


def _waypoints(text: str) -> dict[float, str]:
    return {float(match[1]): match[2].strip() for match in map(_WAYPOINT.fullmatch, text.split("|")) if match}


OptionsT = TypeVar("OptionsT", bound=DocumentOptions)


class LongGenerator(BatchGenerator[OptionsT]):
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
    def facts(self) -> dict[str, Any]:
        return training_of(self.checkpoints["model"])

    @cached_property
    def writer(self) -> "DocumentWriter":
        from generators.time_control.writing import DocumentWriter
        from metrics.neural.runtime.loading import warm

        return warm(DocumentWriter, self.checkpoints["model"])

    def load(self, generator: Generator[Any]) -> None:
        self.writer.blank.any()

    def tokens(self, document: Document) -> list[list[int]]:
        return [self.writer.lines.of(line) for line in document.lines()]

    @abstractmethod
    def prepare(self, document: "DocumentState", before: Document, after: Document) -> "DocumentState":
        """From one that only continues the text before."""

    @property
    def piece_size(self) -> int:
        return PIECE_BATCHES * self.options.batch_size

    def decode_all(
        self, problems: Sequence[Problem], seeds: Sequence[int], on_step: Callable[[], None]
    ) -> Iterator[tuple[int, str, float]]:
        from generators.time_control.writing import DocumentState

        def document(index: int, problem: Problem, seed: int) -> DocumentState:
            texts = problem.left or problem.source, problem.right
            before, after = (Document.of(text, self.facts["speakers"]) for text in texts)
            count = self.options.sentences or min(len(after), 1)
            plain = DocumentState(index, np.random.default_rng(seed), self.tokens(before), count=count)
            return self.prepare(plain, before, after)

        sampling = self.options.model_dump(include={"batch_size", "temperature", "top_p", "min_tokens", "max_tokens"})
        return self.writer.write(map(document, range(len(problems)), problems, seeds), on_step, **sampling)


class DocumentLm(LongGenerator[DocumentOptions]):
    """Time Control's decoder, fine-tuned in the same way without latents. It never sees the text after a gap."""

    title, kind = "Document LM", "document-lm"

    def prepare(self, document: "DocumentState", before: Document, after: Document) -> "DocumentState":
        return document


class Ilm(LongGenerator[DocumentOptions]):
    """Infilling by language modelling (Donahue et al. 2020), with blanks of whole sentences."""

    title, kind = "ILM", "ilm"
    tasks = ("infilling", "abductive")

    def prepare(self, document: "DocumentState", before: Document, after: Document) -> "DocumentState":
        from generators.time_control.lines import stretches
        from generators.time_control.writing import DocumentState

        # The sentences nearest the gap, so that the answers fit in the window too.
        left, right = (
            lines[: len(next(stretches(lines, self.writer.window // 4)))]
            for lines in (self.tokens(before)[::-1], self.tokens(after))
        )
        gap = range(len(left), len(left) + (count := document.count or 1))
        lines = self.writer.lines.blanked([*left[::-1], *([] for _ in gap), *right], gap)
        return DocumentState(document.index, document.rng, lines, count=count)


class TimeControl(LongGenerator[PlanOptions]):
    """Samples a latent for each sentence along a Brownian bridge, and writes to that plan (Wang et al. 2022)."""

    title, kind = "Time Control", "time-control"
    options_type = PlanOptions

    def check(self) -> None:
        super().check()
        features_model(self.checkpoints["model"])

    @cached_property
    def planner(self) -> "Planner":
        from safetensors.numpy import load_file

        from generators.time_control.planner import PLANS_FILE, Planner

        return Planner(load_file(str(self.checkpoints["model"].file(PLANS_FILE))), self.facts["scale"])

    def prepare(self, document: "DocumentState", before: Document, after: Document) -> "DocumentState":
        from generators.time_control.planner import heading_marks
        from metrics.neural.runtime.latents import LatentEncoder
        from metrics.neural.runtime.loading import warm

        options, encoder = self.options, warm(LatentEncoder, self.checkpoints["model"])
        pinned = _waypoints(options.waypoints)
        texts = before.sentences, after.sentences, list(pinned.values())
        left, right, own = (encoder.latents(each, cached=False) for each in texts)
        marks = heading_marks([before], self.facts["headings"])
        new = self.planner.plan(
            document.rng,
            left,
            right,
            dict(zip(pinned, own, strict=True)),
            count=document.count,
            fewest=max(math.ceil(options.min_tokens / self.facts["decoder"]["sentence_tokens"]), len(pinned), 1),
            outline=options.outline,
            opened=np.flatnonzero(marks.any(0)).tolist(),
        )
        new = document.rng.permutation(new) if options.shuffle_plan else new
        document.plan = np.concatenate([np.hstack([left, marks]), new])
        document.count = len(new)
        if options.write_headings and (names := self.facts["headings"]):
            places = np.argwhere(new[:, -len(names) :]).tolist()
            document.headings = {len(left) + line: self.writer.lines.of(f"[{names[at]}]") for line, at in places}
        return document
