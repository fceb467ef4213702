"""From a generator's name and a few settings to something that writes outputs."""

import hashlib
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from generators.base import BatchGenerator, Part, PartOptions, ProblemError, Trace
from generators.failures import FailedItems, Failure, NoOutput
from generators.registry import constraint_class, generator_class
from generators.tasks import Item, Problem, find_task, task_for
from metrics.base import parse_options
from metrics.documents import sentences
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve

# A user's raw settings. A generator's option goes by its name, and a constraint's by "constraint.option".
Settings = dict[str, Any]
# These settings choose the defaults of all the others.
CHOICES = ("task", "preset", "constraints")
_MOST_CONSTRAINTS = 8
# What stands before the dot in the name of a generator's own option.
_GENERATOR = ""


class Verdict(TypedDict):
    """How an output fares under one constraint."""

    loss: float
    # None for a constraint with no threshold.
    met: bool | None


@dataclass(frozen=True)
class Result:
    """What a generator wrote for one item.

    Attributes:
        text: The output.
        constraints: For each constraint, its `loss` and whether it was `met`.
        seconds: The time that the output took, or its share of a batch's time.
        curves: What the generator measured at each of its steps, such as the energy.

    Example:
        >>> Result("A dog runs.", {"keywords": {"loss": 0.5, "met": False}}, seconds=1.2, curves={}).met
        False
    """

    text: str
    constraints: dict[str, Verdict]
    seconds: float
    curves: dict[str, list[float]]

    @property
    def met(self) -> bool | None:
        """Whether every constraint that has a threshold was met. None where none has."""
        decided = [verdict["met"] for verdict in self.constraints.values() if verdict["met"] is not None]
        return all(decided) if decided else None


def constraints_in(names: str) -> list[str]:
    """The distinct names in the setting `constraints`, which commas, spaces or plus signs divide."""
    found = list(dict.fromkeys(re.findall(r"chrf\+\+|[^\s,+]+", names)))
    if len(found) > _MOST_CONSTRAINTS:
        raise InputError(f"There can be {_MOST_CONSTRAINTS} constraints at most.")
    return [] if found == ["none"] else found


def default_settings(generator: str, chosen: Mapping[str, Any]) -> Settings:
    """The value of every option under the chosen task, preset and constraints."""
    kind = generator_class(generator)
    task = str(chosen.get("task", "plain"))
    preset = str(chosen.get("preset", "fast"))
    if preset not in kind.presets:
        raise InputError(f"{generator} has no preset {preset!r}. Its presets: {', '.join(kind.presets)}.")

    # Each layer overrides those before it: the task, the preset for any task, and the preset for this task.
    layered = dict(find_task(task).settings)
    if not kind.guided:
        layered["constraints"] = ""
    layered |= kind.presets[preset].get("", {})
    layered |= kind.presets[preset].get(task, {})

    names = constraints_in(str(chosen.get("constraints", layered.get("constraints", ""))))
    options_by_prefix = {_GENERATOR: kind.options_type}
    for name in names:
        options_by_prefix[f"{name}."] = constraint_class(name).options_type

    settings = {"task": task, "preset": preset, "constraints": ",".join(names)}
    for prefix, options_type in options_by_prefix.items():
        for key, field in options_type.model_fields.items():
            default = "" if field.is_required() else field.default
            settings[prefix + key] = layered.get(prefix + key, default)
    return settings


def _settings_by_owner(settings: Settings, constraints: Sequence[str]) -> dict[str, Settings]:
    """Divide the settings between the generator and each constraint."""
    by_owner: dict[str, Settings] = {owner: {} for owner in (_GENERATOR, *constraints)}
    for key, value in settings.items():
        owner, _, option = key.rpartition(".")
        if owner not in by_owner:
            raise InputError(f"{key} was set, but the constraints are: {', '.join(constraints) or 'none'}.")
        if key not in CHOICES:
            by_owner[owner][option] = value
    return by_owner


def _options_of(kind: type[Part[Any]], name: str, settings: Settings) -> PartOptions:
    values = dict(settings)
    for key, field in kind.options_type.model_fields.items():
        # A command or a form has no other way to say None.
        if values.get(key) == "" and "None" in str(field.annotation):
            values[key] = None
    return parse_options(kind.options_type, values, name)


def _join(texts: Iterable[str]) -> str:
    return " ".join(text for text in texts if text)


class Recipe:
    """A generator with its task, options and constraints. Making one loads no model and imports no torch.

    `generate` shows the order in which to call its methods.
    """

    def __init__(self, generator: str, settings: Mapping[str, Any]) -> None:
        self.defaults = default_settings(generator, settings)
        self.task = find_task(self.defaults["task"])
        names = constraints_in(self.defaults["constraints"])
        by_owner = _settings_by_owner(self.defaults | dict(settings), names)

        constraints = []
        for name in names:
            constraint_type = constraint_class(name)
            constraints.append(constraint_type(name, _options_of(constraint_type, name, by_owner[name])))
        generator_type = generator_class(generator)
        options = _options_of(generator_type, generator, by_owner[_GENERATOR])
        self.generator = generator_type(generator, options, constraints)

        # By the prefix of their settings.
        self._parts: dict[str, Part[Any]] = {_GENERATOR: self.generator}
        for constraint in constraints:
            self._parts[f"{constraint.name}."] = constraint
        self._check_inputs()

    @property
    def settings(self) -> Settings:
        """All the settings, so that they give the same recipe whatever later becomes of the defaults."""
        settings = {key: self.defaults[key] for key in CHOICES}
        for prefix, part in self._parts.items():
            for key, value in part.options:
                settings[prefix + key] = value
        return settings

    def models(self) -> dict[str, str]:
        """The local models of the generator and its constraints, by setting."""
        models = {}
        for prefix, part in self._parts.items():
            for option, name in part.models().items():
                models[prefix + option] = name
        return models

    def chosen_models(self) -> list[str]:
        """The models that the user named in place of the defaults."""
        defaults = [name for key, name in self.defaults.items() if key.endswith("model")]
        named = [name for part in self._parts.values() for name in part.named_models()]
        return [name for name in named if name not in defaults]

    def resolve_models(self, pins: Mapping[str, str] | None = None) -> dict[str, str]:
        """Find the models and check that they fit together, without loading them.

        Returns each model's "name@revision", by setting. Given those as `pins`, it uses the same models again.
        """
        pins = pins or {}
        precision = getattr(self.generator.options, "precision", "float32")
        found = {}
        for prefix, part in self._parts.items():
            for option, name in part.models().items():
                _, _, revision = pins.get(prefix + option, "").rpartition("@")
                checkpoint = resolve(name, precision, revision or None)
                if revision and checkpoint.revision != revision:
                    raise InputError(f"The model {checkpoint.name!r} has changed since this run began. Start anew.")
                part.checkpoints[option] = checkpoint
                found[prefix + option] = f"{checkpoint.name}@{checkpoint.revision}"
        self.generator.check()
        return found

    def load(self) -> None:
        """Load the models now, so that the first item's time is like any other's."""
        for part in self._parts.values():
            part.load(self.generator)

    def make_problem(self, item: Item, key: str) -> Problem:
        """What the generator sees of an item. `key` names the item in an error."""
        try:
            return self.task.make_problem(item)
        except InputError as error:
            raise InputError(f"Item {key} does not suit the task {self.defaults['task']}. {error}") from None

    def _check_inputs(self) -> None:
        """Refuse a task that does not give what the generator, its prompt or a constraint reads."""
        task = self.defaults["task"]
        if self.generator.tasks and task not in self.generator.tasks:
            raise InputError(f"The tasks of {self.generator.name} are {', '.join(self.generator.tasks)}.")
        prompt = getattr(self.generator.options, "prompt", "")
        readers = dict.fromkeys(re.findall(r"\{(source|left|right|keywords)\}", prompt), "The prompt")
        for constraint in self.generator.constraints:
            if constraint.needs:
                readers[constraint.needs] = constraint.name
        for field, reader in readers.items():
            if field not in (*self.task.inputs, self.task.derives):
                raise InputError(f"{reader} needs {{{field}}}, which the task {task} does not give.")

    def write(self, problem: Problem, seed: int, on_step: Callable[[], None] = lambda: None) -> Result:
        """Write one output. Where the task goes by sentence, each new sentence joins the left context of the next."""
        started = time.perf_counter()
        trace = Trace(on_step)
        texts: list[str] = []
        verdicts: dict[str, Verdict] = {}
        sources = sentences(problem.source) if self.task.by_sentence else [problem.source]
        for number, source in enumerate(sources):
            subproblem = replace(problem, source=source, left=_join([problem.left, *texts]))
            text = self.generator.decode(subproblem, seed + number, trace)
            verdicts = self._verdicts(subproblem, text, verdicts)
            texts.append(text)
        return Result(_join(texts), verdicts, time.perf_counter() - started, dict(trace.curves))

    def _verdicts(self, problem: Problem, text: str, earlier: Mapping[str, Verdict]) -> dict[str, Verdict]:
        """Each constraint judges by the worst of this text and the output's earlier sentences."""
        verdicts = {}
        for name, (loss, limit) in self.generator.losses(problem, text).items():
            worst = max(loss, earlier[name]["loss"]) if name in earlier else loss
            met = None if limit is None else worst <= limit
            verdicts[name] = Verdict(loss=worst, met=met)
        return verdicts

    def write_all(
        self, problems: Mapping[str, Problem], seed: int, on_step: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[str, Result]]:
        """Yield each item's id and result, as it is finished. `on_step` is called in this thread only.

        Items that get no output do not stop the others. `FailedItems` names them at the end.
        """
        if isinstance(self.generator, BatchGenerator) and not self.task.by_sentence:
            yield from self._write_in_batches(self.generator, problems, seed, on_step)
        else:
            yield from self._write_separately(problems, seed, on_step)

    def _write_in_batches(
        self, generator: BatchGenerator[Any], problems: Mapping[str, Problem], seed: int, on_step: Callable[[], None]
    ) -> Iterator[tuple[str, Result]]:
        keys = list(problems)
        seeds = [seed_for(seed, key) for key in keys]
        try:
            for index, text, seconds in generator.decode_all(list(problems.values()), seeds, on_step):
                key = keys[index]
                verdicts = self._verdicts(problems[key], text, earlier={})
                yield key, Result(text, verdicts, seconds, curves={})
        except ProblemError as error:
            raise InputError(f"Item {keys[error.index]}: {error}") from None

    def _write_separately(
        self, problems: Mapping[str, Problem], seed: int, on_step: Callable[[], None]
    ) -> Iterator[tuple[str, Result]]:
        keys = list(problems)
        concurrency = self.generator.concurrency
        in_threads = concurrency > 1

        def attempt(key: str) -> Result | Failure:
            try:
                if in_threads:
                    return self.write(problems[key], seed_for(seed, key))
                return self.write(problems[key], seed_for(seed, key), on_step)
            except NoOutput as error:
                return Failure(key, str(error), error.remedy)
            except InputError as error:
                raise InputError(f"Item {key}: {error}") from None

        failures = []
        with ThreadPoolExecutor(concurrency) as pool:
            for start in range(0, len(keys), concurrency):
                on_step()
                group = keys[start : start + concurrency]
                outcomes = pool.map(attempt, group) if in_threads else [attempt(key) for key in group]
                for key, outcome in zip(group, outcomes, strict=True):
                    if isinstance(outcome, Failure):
                        failures.append(outcome)
                    else:
                        yield key, outcome
        if failures:
            raise FailedItems(failures)


def seed_for(seed: int, key: str) -> int:
    """An item's own seed, of 31 bits. It goes by the id alone, so that no output depends on which others are run."""
    digest = hashlib.sha256(f"{seed} {key}".encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


def generate(
    items: Iterable[Item | str], generator: str, settings: Mapping[str, Any] | None = None, *, seed: int = 0
) -> Sequence[Result | None]:
    """Write an output for each item.

    Args:
        items: The items, or only their sources. As in a file with no ids, they are numbered from 1.
        generator: A name from `evalhub generators`, such as "nucleus" or "cold".
        settings: The `task`, `preset` and `constraints`, and any options, as for `--set`. A constraint's option
            goes by a name such as "usim.threshold". By default, the first item's fields decide the task.
        seed: With an item's number, it decides that item's random numbers.

    Returns:
        A result for each item, in their order. With `partial` set, an item that an endpoint failed at has None.

    Raises:
        InputError: If the settings, the models and the items do not fit together.
        FailedItems: If an endpoint failed at some items. This is raised once all have been asked for.

    Example:
        This downloads GPT-2.

        >>> (result,) = generate([Item(keywords=["dog", "park", "run"])], "cold")  # doctest: +SKIP
        >>> print(result.text, result.met)  # doctest: +SKIP
    """
    if isinstance(items, str):
        raise InputError("Give a list of items, not a single string.")
    numbered = {}
    for number, item in enumerate(items, start=1):
        numbered[str(number)] = Item(item) if isinstance(item, str) else item

    first_item = numbered.get("1", Item())
    recipe = Recipe(generator, {"task": task_for(first_item), **(settings or {})})
    problems = {key: recipe.make_problem(item, key) for key, item in numbered.items()}
    recipe.resolve_models()
    recipe.load()

    results = {}
    try:
        for key, result in recipe.write_all(problems, seed):
            results[key] = result
    except FailedItems:
        if not (results and recipe.generator.allows_missing):
            raise
    return [results.get(key) for key in problems]
