"""What the two kinds of judging share: the rubric, and the model that is asked."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Protocol, TypeVar

from pydantic import Field

from metrics.arrays import Flags
from metrics.batch import Batch, Run
from metrics.corpus import Corpus, CorpusFacts
from metrics.errors import InputError
from metrics.judge.prompts import Prompt
from metrics.judge.replies import Reply, Verdict
from metrics.model_policy import find_endpoint
from metrics.neural.base import ModelMetric, ModelName, ModelOptions
from metrics.neural.coherence import require_field
from metrics.rubrics import RUBRICS, Rubric, context_text

_Wording = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$")]
_REASONING_TOKENS = 200


class JudgeOptions(ModelOptions):
    criterion: ModelName = "fluency"
    """A built-in criterion such as fluency or meaning, with the rubric that raters see; or a name for your own."""
    question: _Wording = ""
    """Your own criterion's question."""
    anchors: _Wording = ""
    """Your own criterion's 2 to 9 descriptions, from score 1 up, with | between them."""
    show_source: bool = False
    """Let the judge read the source, also where the criterion does not need it."""
    left: ModelName = "source"
    """For left and overall coherence: the items' field with the text before the output."""
    right: ModelName = "right"
    """For right and overall coherence: the items' field with the text after the output."""
    endpoint: ModelName = ""
    """An endpoint that the operator has named. `model` is then one of its models. Empty: a local model."""
    reasoning: bool | None = None
    """Have the judge explain before it answers. Unset: only at an endpoint, since it is slow on a local model."""


JudgeOptionsT = TypeVar("JudgeOptionsT", bound=JudgeOptions)


class Backend(Protocol):
    def ask(self, prompts: Sequence[Prompt]) -> list[tuple[Reply, bool]]: ...


def _rubric(options: JudgeOptions) -> Rubric:
    shown = ("source",) if options.show_source else ()
    if (built_in := RUBRICS.get(options.criterion)) and not (options.question or options.anchors):
        return replace(built_in, context=tuple(dict.fromkeys(shown + built_in.context)))
    anchors = tuple(anchor.strip() for anchor in options.anchors.split("|"))
    if options.criterion in RUBRICS or not (
        options.criterion and options.question and all(anchors) and 1 < len(anchors) < 10
    ):
        raise InputError(
            f"The built-in criteria are {', '.join(RUBRICS)}. Your own needs another name, a question, "
            "and 2 to 9 anchors with | between them."
        )
    return Rubric(options.criterion, options.question, "", anchors, shown)


class JudgeMetric(ModelMetric[JudgeOptionsT]):
    default_models = {"model": ("HuggingFaceTB/SmolLM2-135M-Instruct", None)}
    needs = None
    decimals = 3
    batch_characters = 10_000

    def __init__(self, options: JudgeOptionsT, facts: CorpusFacts) -> None:
        super().__init__(options, facts)
        self.rubric = _rubric(options)
        self.reasoning = bool(options.endpoint) if options.reasoning is None else options.reasoning
        self._usage: Callable[[], str] = str
        self._fields = {part: getattr(options, part, part) for part in self.rubric.context}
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

    def context_of(self, batch: Batch, index: int) -> dict[str, str]:
        item = batch.sources[index % batch.items], batch.fields[index % batch.items]
        return {part: context_text(field, *item) for part, field in self._fields.items()}

    def scorable(self, batch: Batch) -> Flags:
        contexts = (self.context_of(batch, item) for item in range(batch.items))
        return super().scorable(batch) & batch.present_where([all(context.values()) for context in contexts])

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        for part, field in self._fields.items():
            if part != "source":
                require_field(corpus, field, f"{self.name}.{part}", part)
        tokens = _REASONING_TOKENS if self.reasoning else 0
        if self.options.endpoint:
            from metrics.judge.endpoint import EndpointJudge

            remote = EndpointJudge(self.options.endpoint, self._endpoint, self._model, tokens)
            self.backend: Backend = remote
            self._usage = remote.usage
        else:
            from metrics.judge.local import LocalJudge

            super().prepare(corpus, outputs_of)
            self.backend = LocalJudge(self.checkpoint, tokens)

    def usage(self) -> str:
        return self._usage()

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

    def verdicts(
        self, batch: Batch, indices: Sequence[int], prompts: Sequence[Prompt], read: Callable[[Reply], Verdict | None]
    ) -> list[tuple[float, str]]:
        """Ask about the outputs at those indices, and flag them. Returns each value, NaN if invalid, and the reply."""
        flags, results = batch.remarks[self].flags, []
        for index, (reply, truncated) in zip(indices, self.backend.ask(prompts) if prompts else [], strict=True):
            verdict = read(reply)
            applying = {"truncated": truncated, "invalid": not verdict, "unweighted": verdict and not verdict.weighted}
            for flag in filter(applying.get, applying):
                flags[flag].add(index)
            results.append((verdict.value if verdict else float("nan"), reply.text.replace("\0", "")))
        return results


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]
