"""From a command's options to the thing that they name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import NoReturn

from evalhub.benchmarks.access import operator_access
from evalhub.benchmarks.corrections.correctable import correctable_named
from evalhub.benchmarks.corrections.plans import Correction, Planner
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.system_corrections import plan_benchmark_deletion, plan_benchmark_rename
from evalhub.kinds.text.field_corrections import plan_field_deletion, plan_field_rename
from evalhub.reports.corrections import plan_suite_deletion, plan_suite_rename
from evalhub.reports.suites import operator_suite
from metrics.errors import InputError

# The columns that are no metric's, by how their names start.
_COLUMN_NOUNS = {"human:": "criterion", "combined:": "combination"}


@dataclass
class Target:
    """The thing that a command names, with its planners. A suite has no benchmark."""

    benchmark: Benchmark | None
    plan_edit: Callable[..., Correction]
    plan_deletion: Planner

    def can_change(self, keywords: Iterable[str]) -> bool:
        """Whether `plan_edit` takes all of these changes."""
        return set(keywords) <= signature(self.plan_edit).parameters.keys()


def find_target(name: str, is_suite: bool, **things: str | None) -> Target:
    """`things` are names by their nouns. With none, it is the benchmark or the suite itself.

    An empty name is looked for like any other, so that an unset variable in a script never means the whole benchmark.
    """
    given = {noun: thing for noun, thing in things.items() if thing is not None}
    if len(given) > 1 or (given and is_suite):
        raise InputError("Name one thing at a time.")
    if is_suite:
        suite = operator_suite(name)
        return Target(None, partial(plan_suite_rename, suite), partial(plan_suite_deletion, suite))

    access = operator_access(name, "any")
    if not given:
        return Target(
            access.benchmark, partial(plan_benchmark_rename, access), partial(plan_benchmark_deletion, access)
        )
    noun, thing = given.popitem()
    if noun == "field":
        # It is a name within every item, and has no row of its own.
        plan_rename = partial(plan_field_rename, access, thing)
        return Target(access.benchmark, plan_rename, partial(plan_field_deletion, access, thing))
    if noun == "column":
        for start, other_noun in _COLUMN_NOUNS.items():
            if thing.startswith(start):
                noun = other_noun
    correctable = correctable_named(noun)
    row = correctable.find(access.benchmark, thing)
    plan_edit = partial(correctable.plan_edit, access, row) if correctable.plan_edit else _refuse_edit
    return Target(access.benchmark, plan_edit, partial(correctable.plan_deletion, access, row))


def _refuse_edit(**changes: object) -> NoReturn:
    raise InputError("This follows what it was made from, and can only be deleted.")
