"""What the two kinds of judging share: the rubric, and the model that is asked."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, Protocol, TypeVar

from pydantic import Field

from metrics.arrays import Flags
from metrics.batch import Batch, Run
from metrics.corpus import Corpus, CorpusFacts
from metrics.errors import InputError
from metrics.extras import require_extra
from metrics.judge.prompts import Prompt
from metrics.judge.replies import Reply, Verdict
from metrics.model_policy import find_endpoint
from metrics.neural.base import DefaultModels, ModelMetric, ModelName, ModelOptions
from metrics.neural.coherence import require_field
from metrics.rubrics import RUBRICS, Rubric, context_text

_Wording = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$")]
_REASONING_TOKENS = 200
# With more, a score would have two digits, and so perhaps two tokens.
_MOST_ANCHORS = 9


class JudgeOptions(ModelOptions):
    """The criterion, and the model that judges it."""

    criterion: ModelName = "fluency"
    """A built-in criterion such as fluency or meaning, whose rubric raters see too, or a name for your own."""
    question: _Wording = ""
    """The question that your own criterion asks about a text."""
    anchors: _Wording = ""
    """The 2 to 9 descriptions of your own criterion's scores, from score 1 up, with | between them."""
    show_source: bool = False
    """Let the judge read the source, also where the criterion does not need it."""
    left: ModelName = "source"
    """The items' field that holds the text before the output, for left and overall coherence."""
    right: ModelName = "right"
    """The items' field that holds the text after the output, for right and overall coherence."""
    endpoint: ModelName = ""
    """An endpoint that the operator has named, of which `model` is then a model. If it is empty, the judge is local."""
    reasoning: bool | None = None
    """Have the judge explain before it answers. If it is unset, only an endpoint does, as a local model is slow."""


JudgeOptionsT = TypeVar("JudgeOptionsT", bound=JudgeOptions)


class Backend(Protocol):
    """A language model that judges, on this machine or at an endpoint."""

    def ask(self, prompts: Sequence[Prompt]) -> list[Reply]:
        """A reply to each prompt."""

    def usage(self) -> str:
        """What the replies so far have cost, if that is worth saying."""


class Judgment(NamedTuple):
    """What became of one prompt."""

    # NaN where the reply is invalid.
    value: float
    reply: str


def _rubric(options: JudgeOptions) -> Rubric:
    """The built-in rubric of that name, or the user's own."""
    shown = ("source",) if options.show_source else ()
    built_in = RUBRICS.get(options.criterion)
    if built_in and not options.question and not options.anchors:
        return replace(built_in, context=tuple(dict.fromkeys(shown + built_in.context)))
    anchors = tuple(anchor.strip() for anchor in options.anchors.split("|"))
    is_complete = options.criterion and options.question and all(anchors) and 2 <= len(anchors) <= _MOST_ANCHORS
    if built_in or not is_complete:
        raise InputError(
            f"The built-in criteria are {', '.join(RUBRICS)}. Your own needs another name, a question, "
            f"and 2 to {_MOST_ANCHORS} anchors with | between them."
        )
    return Rubric(options.criterion, options.question, guidance="", anchors=anchors, context=shown)


class JudgeMetric(ModelMetric[JudgeOptionsT]):
    """A metric that puts a rubric's question to a language model."""

    default_models = {"model": DefaultModels("HuggingFaceTB/SmolLM2-135M-Instruct")}
    needs = None
    decimals = 3
    batch_characters = 10_000

    def __init__(self, options: JudgeOptionsT, facts: CorpusFacts) -> None:
        super().__init__(options, facts)
        self.rubric = _rubric(options)
        self.reasoning = bool(options.endpoint) if options.reasoning is None else options.reasoning
        # `prepare` sets it.
        self._backend: Backend | None = None
        # The item's field that holds each part of the rubric's context.
        fields = {"source": "source", "left": options.left, "right": options.right}
        self._fields = {part: fields[part] for part in self.rubric.context}
        if "source" in self._fields.values():
            self.needs = "sources"
        if options.endpoint:
            self._endpoint, self._model = find_endpoint(options.endpoint, options.model)

    def named_models(self) -> list[str]:
        return [] if self.options.endpoint else super().named_models()

    @property
    def reveals_references(self) -> bool:
        # Fields are hidden along with the references.
        return any(field != "source" for field in self._fields.values())

    def context_of(self, batch: Batch, item: int) -> dict[str, str]:
        """The texts that the rubric shows beside that item's outputs, by their part."""
        source, fields = batch.sources[item], batch.fields[item]
        return {part: context_text(field, source, fields) for part, field in self._fields.items()}

    def scorable(self, batch: Batch) -> Flags:
        contexts = (self.context_of(batch, item) for item in range(batch.items))
        return super().scorable(batch) & batch.present_where([all(context.values()) for context in contexts])

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        for part, field in self._fields.items():
            if part != "source":
                require_field(corpus, field, f"{self.name}.{part}", part)
        reasoning_tokens = _REASONING_TOKENS if self.reasoning else 0
        # One imports openai and the other torch, which are both slow to load.
        if self.options.endpoint:
            from metrics.judge.endpoint import EndpointJudge

            self._backend = EndpointJudge(self.options.endpoint, self._endpoint, self._model, reasoning_tokens)
        else:
            require_extra("models", "A judge with no endpoint")
            from metrics.judge.local import LocalJudge

            super().prepare(corpus, outputs_of)
            self._backend = LocalJudge(self.checkpoint, reasoning_tokens)

    def usage(self) -> str:
        return self._backend.usage() if self._backend else ""

    def library_versions(self) -> dict[str, str]:
        return {} if self.options.endpoint else super().library_versions()

    def settings(self) -> dict[str, Any]:
        if self.options.endpoint:
            request = _digest([self._endpoint.parameters, self._endpoint.omit])
            model = {"endpoint": self.options.endpoint, "model": self._model, "request": request}
        else:
            model = {"model": super().settings()["model"], "precision": self.options.precision}
        rubric = {"criterion": self.rubric.name, "rubric": _digest(self.rubric), "source": "source" in self._fields}
        rubric |= {part: field for part, field in self._fields.items() if part != "source"}
        return rubric | model | {"reasoning": self.reasoning, "weighting": "where-possible"}

    def judge(
        self, batch: Batch, indices: Sequence[int], prompts: Sequence[Prompt], read: Callable[[Reply], Verdict | None]
    ) -> list[Judgment]:
        """Ask each prompt, and flag the output that it is about. `indices` has that output for each prompt."""
        assert self._backend, "The metric has not been prepared."
        replies = self._backend.ask(prompts) if prompts else []
        flags = batch.remarks[self].flags
        judgments = []
        for index, reply in zip(indices, replies, strict=True):
            verdict = read(reply)
            if reply.truncated:
                flags["truncated"].add(index)
            if verdict is None:
                flags["invalid"].add(index)
            elif not verdict.weighted:
                flags["unweighted"].add(index)
            value = verdict.value if verdict else float("nan")
            # PostgreSQL cannot store a NUL.
            judgments.append(Judgment(value, reply.text.replace("\0", "")))
        return judgments


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]
