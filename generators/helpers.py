"""Checks of helper models, such as a discriminator or a paraphraser, that need not load them.

A wrong helper is thus refused before any work, with the command that trains a right one.
"""

import json
import shlex
from functools import cache

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of, kind_of


def is_masked(checkpoint: Checkpoint) -> bool:
    """Whether it is a masked language model, such as BERT."""
    architectures = config_of(checkpoint).get("architectures") or ()
    return any("MaskedLM" in name for name in architectures)


@cache
def vocabulary_of(checkpoint: Checkpoint) -> dict[str, int]:
    """The id of each of the model's tokens."""
    from tokenizers import Tokenizer

    if path := checkpoint.file("tokenizer.json"):
        return dict(Tokenizer.from_file(str(path)).get_vocab())
    if path := checkpoint.file("vocab.json"):
        return dict(json.loads(path.read_bytes()))
    raise InputError(f"The model {checkpoint.name!r} has no tokenizer.json or vocab.json.")


def train_command(kind: str, **settings: str) -> str:
    """The command line that trains a helper of this kind, for a message."""
    command = f"evalhub train {kind} FILE --out DIR"
    for key, value in settings.items():
        command += " --set " + shlex.quote(f"{key}={value}")
    return command


def refusal(reason: str, option: str, command: str) -> InputError:
    """An error that says how to train a fitting helper, and which option takes it."""
    return InputError(f"{reason} Make one with `{command}`, and set {option} to DIR.")


def require_helper(checkpoint: Checkpoint | None, kind: str, option: str, command: str) -> Checkpoint:
    """Return the checkpoint if `evalhub train` made it as this kind, and otherwise refuse it."""
    if checkpoint is None:
        raise refusal(f"This needs a helper model of the kind {kind}.", option, command)
    if kind_of(checkpoint) != kind:
        raise refusal(f"The model {checkpoint.name!r} is no {kind}.", option, command)
    return checkpoint


def require_tokens(
    helper: Checkpoint, generator: Checkpoint, option: str, command: str, *, same_ids: bool = True
) -> None:
    """Refuse a helper that lacks any of the generator's tokens, or, with `same_ids`, that numbers them otherwise."""
    helper_tokens = vocabulary_of(helper)
    generator_tokens = vocabulary_of(generator)
    if same_ids:
        fits = generator_tokens.items() <= helper_tokens.items()
    else:
        fits = generator_tokens.keys() <= helper_tokens.keys()
    if not fits:
        raise refusal(f"The model {helper.name!r} does not read the tokens of {generator.name!r}.", option, command)


def label_index(checkpoint: Checkpoint, label: str, option: str) -> int:
    """Which of a classifier's outputs has this label, in upper or lower case."""
    names = config_of(checkpoint).get("id2label", {})
    indices = {name.lower(): int(index) for index, name in names.items()}
    if label.lower() not in indices:
        raise InputError(f"Set {option} to one of the labels of {checkpoint.name!r}: {', '.join(indices)}.")
    return indices[label.lower()]
