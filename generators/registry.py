"""Generators and constraints by name. A module is imported only when it is asked for."""

import re
from functools import cache
from pkgutil import resolve_name
from typing import Any

from generators.base import Constraint, Generator
from metrics.errors import InputError

_BUILT_IN = {
    "generators": {
        "greedy": "ordinary:Greedy",
        "beam": "ordinary:Beam",
        "temperature": "ordinary:Temperature",
        "top-k": "ordinary:TopK",
        "nucleus": "ordinary:Nucleus",
        "typical": "ordinary:Typical",
        "best-of-n": "choosing:BestOfN",
        "mbr": "choosing:Mbr",
        "endpoint": "endpoint:Endpoint",
        "relaxed": "relaxed:Relaxed",
        "mucoco": "mucoco:Mucoco",
        "cold": "cold:Cold",
        "left-only": "ordinary:LeftOnly",
        "delorean": "delorean:Delorean",
        "fudge": "fudge:Fudge",
        "strap": "strap:Strap",
        "mix-and-match": "mix_and_match:MixAndMatch",
    },
    "constraints": {
        "classifier": "constraints.classifier:Classifier",
        "usim": "constraints.similarity:Usim",
        "wmd": "constraints.similarity:Wmd",
        "future": "constraints.future:Future",
        "keywords": "constraints.words:Keywords",
        "topic": "constraints.words:Topic",
        "overlap": "constraints.words:Overlap",
    },
}


_LONG_TEXTS = {"time-control": "TimeControl", "document-lm": "DocumentLm", "ilm": "Ilm"}


@cache
def _known(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    plug_ins = {point.name: point.value for point in entry_points(group=f"evalhub.{group}")}
    known = {name: f"generators.decoding.{target}" for name, target in _BUILT_IN[group].items()}
    if group == "generators":
        known |= {name: f"generators.time_control.generators:{kind}" for name, kind in _LONG_TEXTS.items()}
    return known | plug_ins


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
