"""The models that a training starts from or builds on: who may choose which, and where they are."""

from pathlib import Path

from django.db.models import QuerySet

from evalhub.benchmarks.models import Benchmark
from evalhub.training.folders import local_folder
from evalhub.training.kinds import AnyKind
from evalhub.training.models import Training
from metrics.base import Options
from metrics.errors import InputError
from metrics.model_policy import load_policy
from metrics.neural.checkpoints import resolve


def _own_models(benchmark: Benchmark, kind: AnyKind, option: str) -> QuerySet[Training]:
    return benchmark.trainings.filter(kind__in=kind.model_options[option].own_kinds, report__isnull=False)


def offered_models(benchmark: Benchmark, kind: AnyKind, option: str) -> list[str]:
    """What a web user may choose for this option, besides leaving it at its default."""
    policy = load_policy()
    own = [training.name for training in _own_models(benchmark, kind, option)]
    return list(dict.fromkeys([*own, *kind.model_options[option].defaults, *policy.allowed, *policy.folders]))


def check_offered(benchmark: Benchmark, kind: AnyKind, options: Options) -> None:
    """For options that a web user chose."""
    for option, model in kind.models(options).items():
        offered = offered_models(benchmark, kind, option)
        if model in offered or model == kind.options_type.model_fields[option].default:
            continue
        choices = f"Choose one of {', '.join(offered)}, or ask" if offered else "Ask"
        raise InputError(
            f"The model {model!r} is not allowed here as {option}. {choices} the operator to list it in models.toml."
        )


def with_local_folders(benchmark: Benchmark, kind: AnyKind, options: Options) -> Options:
    """The options for this host, with a folder in place of each of the benchmark's own models."""
    folders = {}
    for option, model in kind.models(options).items():
        own = _own_models(benchmark, kind, option).filter(name=model).first()
        if own:
            folders[option] = local_folder(own)
    return options.model_copy(update=folders)


def check_usable(benchmark: Benchmark, kind: AnyKind, options: Options) -> None:
    """Refuse a model that cannot be had, or is of the wrong sort. None is loaded."""
    for option, model in kind.models(with_local_folders(benchmark, kind, options)).items():
        kind.check_model(option, resolve(model))


def with_absolute_paths(benchmark: Benchmark, kind: AnyKind, options: Options) -> Options:
    """The options to store: a worker does not run in the folder where a command named a model."""
    paths = {}
    for option, model in kind.models(options).items():
        is_named = model in load_policy().folders or _own_models(benchmark, kind, option).filter(name=model).exists()
        folder = Path(model).expanduser()
        if not is_named and folder.is_dir():
            paths[option] = str(folder.resolve())
    return options.model_copy(update=paths)
