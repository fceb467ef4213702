"""Generators and constraints by name. A module is imported only when it is asked for."""

import re
from functools import cache
from pkgutil import resolve_name
from typing import Any

from generators.base import Constraint, Generator
from metrics.errors import InputError

_BUILT_IN = {
    "generators": {
        "greedy": "decoding.ordinary:Greedy",
        "beam": "decoding.ordinary:Beam",
        "temperature": "decoding.ordinary:Temperature",
        "top-k": "decoding.ordinary:TopK",
        "nucleus": "decoding.ordinary:Nucleus",
        "typical": "decoding.ordinary:Typical",
        "best-of-n": "decoding.choosing:BestOfN",
        "mbr": "decoding.choosing:Mbr",
        "endpoint": "decoding.endpoint:Endpoint",
        "relaxed": "decoding.relaxed.generator:Relaxed",
        "mucoco": "decoding.mucoco.generator:Mucoco",
        "cold": "decoding.cold.generator:Cold",
        "left-only": "decoding.ordinary:LeftOnly",
        "delorean": "decoding.delorean.generator:Delorean",
        "fudge": "decoding.fudge.generator:Fudge",
        "strap": "decoding.strap:Strap",
        "mix-and-match": "decoding.mix_and_match.generator:MixAndMatch",
        "time-control": "time_control.generators:TimeControl",
        "document-lm": "time_control.generators:DocumentLm",
        "ilm": "time_control.generators:Ilm",
    },
    "constraints": {
        "classifier": "decoding.constraints.classifier:Classifier",
        "usim": "decoding.constraints.similarity:Usim",
        "wmd": "decoding.constraints.similarity:Wmd",
        "future": "decoding.constraints.future:Future",
        "keywords": "decoding.constraints.words:Keywords",
        "topic": "decoding.constraints.words:Topic",
        "overlap": "decoding.constraints.words:Overlap",
    },
}


@cache
def _known(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    plug_ins = {point.name: point.value for point in entry_points(group=f"evalhub.{group}")}
    return {name: f"generators.{target}" for name, target in _BUILT_IN[group].items()} | plug_ins


def generator_names() -> list[str]:
    return list(_known("generators"))


def constraint_names() -> list[str]:
    return list(_known("constraints"))


def generator_class(name: str) -> type[Generator[Any]]:
    if name not in _known("generators"):
        raise InputError(f"There is no generator {name!r}. The generators are {', '.join(generator_names())}.")
    found: type[Generator[Any]] = resolve_name(_known("generators")[name])
    return found


def constraint_class(name: str) -> type[Constraint[Any]]:
    """Any metric is a constraint too. A number after the name, as in classifier_2, allows a second of a kind."""
    from generators.decoding.constraints.metric import constraint_of_metric
    from metrics.registry import metric_names

    kind = re.sub(r"_\d+$", "", name)
    if kind in _known("constraints"):
        found: type[Constraint[Any]] = resolve_name(_known("constraints")[kind])
        return found
    if kind in metric_names():
        return constraint_of_metric(kind)
    raise InputError(f"There is no constraint {name!r}. They are {', '.join(constraint_names())}, and any metric.")
