"""What can be known of a model without loading it, so that a wrong helper is refused before any work."""

import json
import shlex
from functools import cache

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of, kind_of


def is_masked(checkpoint: Checkpoint) -> bool:
    return any("MaskedLM" in name for name in config_of(checkpoint).get("architectures") or ())


@cache
def vocabulary_of(checkpoint: Checkpoint) -> dict[str, int]:
    from tokenizers import Tokenizer

    if path := checkpoint.file("tokenizer.json"):
        return dict(Tokenizer.from_file(str(path)).get_vocab())
    if path := checkpoint.file("vocab.json"):
        return dict(json.loads(path.read_bytes()))
    raise InputError(f"The model {checkpoint.name!r} has no tokenizer.json or vocab.json.")


def train_command(kind: str, **settings: str) -> str:
    options = "".join(f" --set {shlex.quote(f'{key}={value}')}" for key, value in settings.items())
    return f"evalhub train {kind} FILE --out DIR{options}"


def refusal(problem: str, option: str, command: str) -> InputError:
    return InputError(f"{problem} Make one with `{command}`, and set {option} to DIR.")


def require_helper(checkpoint: Checkpoint | None, kind: str, option: str, command: str) -> Checkpoint:
    if checkpoint is None:
        raise refusal(f"This needs a helper model of the kind {kind}.", option, command)
    if kind_of(checkpoint) != kind:
        raise refusal(f"The model {checkpoint.name!r} is no {kind}.", option, command)
    return checkpoint


def require_tokens(helper: Checkpoint, generator: Checkpoint, option: str, command: str, *, ids: bool = True) -> None:
    """The helper must have each of the generator's tokens; with `ids`, under the same number."""
    theirs, ours = vocabulary_of(helper), vocabulary_of(generator)
    if not (ours.items() <= theirs.items() if ids else ours.keys() <= theirs.keys()):
        raise refusal(f"The model {helper.name!r} does not read the tokens of {generator.name!r}.", option, command)


def label_index(checkpoint: Checkpoint, label: str, option: str) -> int:
    labels = {name.lower(): int(index) for index, name in config_of(checkpoint).get("id2label", {}).items()}
    if label.lower() not in labels:
        raise InputError(f"Set {option} to one of the labels of {checkpoint.name!r}: {', '.join(labels)}.")
    return labels[label.lower()]
