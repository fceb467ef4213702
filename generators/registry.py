"""Generators and constraints by name. A module is imported only when it is asked for."""

import re
from typing import Any

from generators.base import Constraint, Generator
from generators.plugins import Registry
from metrics.errors import InputError

GENERATORS: Registry[type[Generator[Any]]] = Registry(
    "evalhub.generators",
    {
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
)
CONSTRAINTS: Registry[type[Constraint[Any]]] = Registry(
    "evalhub.constraints",
    {
        "classifier": "decoding.constraints.classifier:Classifier",
        "usim": "decoding.constraints.similarity:Usim",
        "wmd": "decoding.constraints.similarity:Wmd",
        "future": "decoding.constraints.future:Future",
        "keywords": "decoding.constraints.words:Keywords",
        "topic": "decoding.constraints.words:Topic",
        "overlap": "decoding.constraints.words:Overlap",
    },
)


def generator_names() -> list[str]:
    """The built-in text generators, and then those of plug-ins."""
    return list(GENERATORS)


def constraint_names() -> list[str]:
    """The built-in constraints, and then those of plug-ins. The metrics are not listed."""
    return list(CONSTRAINTS)


def generator_class(name: str) -> type[Generator[Any]]:
    """Import the generator of this name, or raise an `InputError` that lists the names."""
    if name not in GENERATORS:
        raise InputError(f"There is no generator {name!r}. The generators are {', '.join(GENERATORS)}.")
    return GENERATORS[name]


def constraint_class(name: str) -> type[Constraint[Any]]:
    """Any metric is a constraint too. A number after the name, as in classifier_2, allows a second of a kind."""
    # These bring in the scoring engine, which a generator without constraints can do without.
    from generators.decoding.constraints.metric import constraint_of_metric
    from metrics.registry import metric_names

    kind = re.sub(r"_\d+$", "", name)
    if kind in CONSTRAINTS:
        return CONSTRAINTS[kind]
    if kind in metric_names():
        return constraint_of_metric(kind)
    raise InputError(f"There is no constraint {name!r}. They are {', '.join(CONSTRAINTS)}, and any metric.")
