"""What the generators that run a model on this machine share."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from generators import helpers
from generators.base import WARM_UP_PROBLEM, Generator, GeneratorOptions, SoftLoss
from generators.tasks import GPT2, Problem
from generators.texts import Stop, trimmed
from metrics.errors import InputError
from metrics.neural.base import ModelName
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of, kind_of, training_of

if TYPE_CHECKING:
    from generators.runtime.context import Context
    from generators.runtime.writer import Writer

# The options that can name a language model.
_WRITER_OPTIONS = ("model", "paraphrase_model", "reverse_model", "partner_model")
# The kinds of trained model that write from left to right. A model that is not ours has the kind "".
_WRITING_KINDS = ("", "paraphraser", "inverse-paraphraser")


class LocalOptions(GeneratorOptions):
    """The options of every generator with a local language model."""

    model: ModelName = GPT2
    """The causal, chat or encoder-decoder model that writes. Give a name on huggingface.co, or a folder."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Lower precision is faster on hardware made for it, and changes outputs."""
    chat: bool = True
    """Put the prompt in the model's chat template, if it has one."""
    stop: Stop = "end"
    """Stop at the model's end token, or already at the end of a line or a sentence."""
    paraphrase_model: ModelName = ""
    """As in STRAP, the model gets this paraphraser's version of the source. Constraints still see the source."""


LocalOptionsT = TypeVar("LocalOptionsT", bound=LocalOptions)


def writer_of(checkpoint: Checkpoint, *, chat: bool = False) -> "Writer":
    """The loaded model. One from `evalhub train` learned without a chat template, and so never gets one."""
    from generators.runtime.writer import Writer
    from metrics.neural.runtime.loading import load_cached

    return load_cached(Writer, checkpoint, chat and not kind_of(checkpoint))


class LocalGenerator(Generator[LocalOptionsT]):
    """A generator with a language model on this machine. It gives a method its prompt, models and constraints."""

    # Whether it continues text, which an encoder-decoder cannot.
    needs_causal = False

    @property
    def checkpoint(self) -> Checkpoint:
        """The checkpoint of the model that writes."""
        return self.checkpoints["model"]

    @cached_property
    def writers(self) -> dict[str, "Writer"]:
        """By option. They are held, or models that together pass the memory budget would load again for each item."""
        given = [option for option in _WRITER_OPTIONS if option in self.checkpoints]
        return {option: writer_of(self.checkpoints[option], chat=self.options.chat) for option in given}

    @property
    def writer(self) -> "Writer":
        """The model that writes."""
        return self.writers["model"]

    @property
    def ends_by_itself(self) -> bool:
        """Whether the end token should follow an output. After a sentence, a plain language model goes on."""
        is_our_own = bool(kind_of(self.checkpoint))
        return self.options.stop == "end" or self.writer.is_encoder_decoder or self.writer.chats or is_our_own

    @property
    def rewrites_source(self) -> bool:
        """Whether a constraint holds the output close to the source."""
        return any(constraint.needs == "source" for constraint in self.constraints)

    def check(self) -> None:
        if "model" not in self.checkpoints:
            raise InputError(f"{self.name}.model must be set.")
        name = self.checkpoint.name
        if kind_of(self.checkpoint) not in _WRITING_KINDS or helpers.is_masked(self.checkpoint):
            raise InputError(f"The model {name!r} does not write text from left to right.")
        if self.needs_causal and config_of(self.checkpoint).get("is_encoder_decoder"):
            raise InputError(f"{self.name} takes a causal model, and {name!r} is an encoder-decoder.")
        if self.options.paraphrase_model:
            self._check_paraphraser()
        super().check()

    def require_paraphraser(self) -> Checkpoint:
        """The checkpoint of `paraphrase_model`, which must be a paraphraser."""
        option = "paraphrase_model"
        command = helpers.train_command("paraphraser")
        return helpers.require_helper(self.checkpoints.get(option), "paraphraser", option, command)

    def _check_paraphraser(self) -> None:
        paraphraser = self.require_paraphraser()
        trained_with = training_of(self.checkpoint).get("paraphraser")
        if trained_with not in (None, paraphraser.revision):
            reason = (
                f"The model {self.checkpoint.name!r} learned to undo another paraphraser than {paraphraser.name!r}."
            )
            command = helpers.train_command("inverse-paraphraser", paraphraser=self.options.paraphrase_model)
            raise helpers.refusal(reason, "model", command)

    def check_reverse(self, option: str) -> None:
        """Refuse anything under this option but a right-to-left model with the writer's tokens."""
        command = helpers.train_command("reverse-lm", model=self.options.model)
        reverse = helpers.require_helper(self.checkpoints.get(option), "reverse-lm", option, command)
        helpers.require_tokens(reverse, self.checkpoint, option, command)

    def load(self, generator: Generator[Any]) -> None:
        # These load the models, and fill the tables of tokens that are made on first use.
        self.required_tokens(WARM_UP_PROBLEM)
        self.writer.blank.any()

    def prompt(self, problem: Problem) -> list[int]:
        """The tokens that the model reads before it writes."""
        parts = problem.parts
        if "paraphrase_model" in self.checkpoints:
            parts["source"] = self._paraphrase(problem)
        # One of our own models knows only the prompt that it was trained with.
        template = training_of(self.checkpoint).get("prompt", self.options.prompt)
        return self.writer.prompt_ids(template, **parts)

    def _paraphrase(self, problem: Problem) -> str:
        from generators.runtime.context import Context, greedy_tokens

        paraphraser = self.writers["paraphrase_model"]
        template = training_of(self.checkpoints["paraphrase_model"])["prompt"]
        context = Context(paraphraser, paraphraser.prompt_ids(template, **problem.parts), self.options.max_tokens)
        return paraphraser.text(greedy_tokens(context, self.options.max_tokens, stop="end")).strip()

    def context(self, problem: Problem, room: int = 0) -> "Context":
        """The model after reading the prompt, with room for the end token after `max_tokens`, or after `room`."""
        from generators.runtime.context import Context

        return Context(self.writer, self.prompt(problem), max(room, self.options.max_tokens) + 1)

    def output_text(self, ids: Sequence[int]) -> str:
        """The text of some tokens, as far as the option `stop` lets it go."""
        return trimmed(self.writer.text(ids), self.options.stop)

    def required_tokens(self, problem: Problem) -> list[int]:
        """The tokens that any constraint asks for."""
        return sorted({token for constraint in self.constraints for token in constraint.tokens(problem, self.writer)})

    def soft_losses(self, problem: Problem) -> dict[str, SoftLoss]:
        """Each constraint's differentiable loss, by its name."""
        return {constraint.name: constraint.soft(problem, self.writer) for constraint in self.constraints}
