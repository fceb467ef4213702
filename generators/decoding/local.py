"""What the generators that run a model on this machine share."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from generators import helpers
from generators.base import EXAMPLE, Generator, GeneratorOptions
from generators.tasks import GPT2, Problem
from generators.texts import Stop, trimmed
from metrics.errors import InputError
from metrics.neural.base import ModelName
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of, kind_of, training_of

if TYPE_CHECKING:
    from generators.runtime.context import Context
    from generators.runtime.writer import Writer

_WRITERS = ("model", "paraphrase_model", "reverse_model", "partner_model")
_REWRITERS = ("paraphraser", "inverse-paraphraser")


class LocalOptions(GeneratorOptions):
    model: ModelName = GPT2
    """A causal, chat or encoder-decoder model: a name on huggingface.co, or a folder."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Lower precision is faster on hardware made for it, and changes outputs."""
    chat: bool = True
    """Put the prompt in the model's chat template, if it has one."""
    stop: Stop = "end"
    """Stop at the model's end token, or already at the end of a line or a sentence."""
    paraphrase_model: ModelName = ""
    """As in STRAP, the model gets this paraphraser's version of the source. Constraints still see the source."""


LocalOptionsT = TypeVar("LocalOptionsT", bound=LocalOptions)


def writer_of(checkpoint: Checkpoint, chat: bool = False) -> "Writer":
    from generators.runtime.writer import Writer
    from metrics.neural.runtime.loading import warm

    return warm(Writer, checkpoint, chat and not kind_of(checkpoint))


class LocalGenerator(Generator[LocalOptionsT]):
    # It continues text, which an encoder-decoder cannot.
    needs_causal = False

    @property
    def checkpoint(self) -> Checkpoint:
        return self.checkpoints["model"]

    @cached_property
    def writers(self) -> dict[str, "Writer"]:
        """By option. They are held, or models that together pass the memory budget would load again for each item."""
        found = {option: self.checkpoints[option] for option in _WRITERS if option in self.checkpoints}
        return {option: writer_of(checkpoint, self.options.chat) for option, checkpoint in found.items()}

    @property
    def writer(self) -> "Writer":
        return self.writers["model"]

    @property
    def ends_by_itself(self) -> bool:
        """Whether the end token should follow an output. After a sentence, a plain language model goes on."""
        writer = self.writer
        return self.options.stop == "end" or writer.encodes or writer.chats or bool(kind_of(self.checkpoint))

    def check(self) -> None:
        if "model" not in self.checkpoints:
            raise InputError(f"{self.name}.model must be set.")
        name, kind = self.checkpoint.name, kind_of(self.checkpoint)
        if helpers.is_masked(self.checkpoint) or kind not in ("", *_REWRITERS):
            raise InputError(f"The model {name!r} does not write text from left to right.")
        if self.needs_causal and config_of(self.checkpoint).get("is_encoder_decoder"):
            raise InputError(f"{self.name} takes a causal model, and {name!r} is an encoder-decoder.")
        if self.options.paraphrase_model:
            self.check_paraphraser()
        super().check()

    def check_paraphraser(self) -> None:
        command = helpers.train_command("paraphraser")
        found = helpers.require_helper(
            self.checkpoints.get("paraphrase_model"), "paraphraser", "paraphrase_model", command
        )
        if training_of(self.checkpoint).get("paraphraser", found.revision) != found.revision:
            problem = f"The model {self.checkpoint.name!r} learned to undo another paraphraser than {found.name!r}."
            command = helpers.train_command("inverse-paraphraser", paraphraser=self.options.paraphrase_model)
            raise helpers.refusal(problem, "model", command)

    def load(self, generator: Generator[Any]) -> None:
        self.required_tokens(EXAMPLE)
        self.writer.blank.any()

    def prompt(self, problem: Problem) -> list[int]:
        parts = problem.parts
        if paraphraser := self.checkpoints.get("paraphrase_model"):
            from generators.runtime.context import Context, Walk, likeliest

            writer, longest = self.writers["paraphrase_model"], self.options.max_tokens
            context = Context(writer, writer.filled(training_of(paraphraser)["prompt"], **parts), longest)
            parts["source"] = writer.text(Walk(context, 1).finish(likeliest, longest, "end")[0]).strip()
        # One of our own models knows only the prompt that it was trained with.
        return self.writer.filled(training_of(self.checkpoint).get("prompt", self.options.prompt), **parts)

    def context(self, problem: Problem, room: int = 0) -> "Context":
        from generators.runtime.context import Context

        return Context(self.writer, self.prompt(problem), max(room, self.options.max_tokens) + 1)

    def finished(self, ids: Sequence[int]) -> str:
        return trimmed(self.writer.text(ids), self.options.stop)

    def required_tokens(self, problem: Problem) -> list[int]:
        return sorted({token for each in self.constraints for token in each.tokens(problem, self.writer)})

    def soft_losses(self, problem: Problem) -> dict[str, Any]:
        return {constraint.name: constraint.soft(problem, self.writer) for constraint in self.constraints}

    def check_reverse(self, option: str) -> None:
        command = helpers.train_command("reverse-lm", model=self.options.model)
        found = helpers.require_helper(self.checkpoints.get(option), "reverse-lm", option, command)
        helpers.require_tokens(found, self.checkpoint, option, command)
