"""The generators, constraints, tasks and kinds of training, described from the classes themselves."""

from collections.abc import Iterator, Mapping, Sequence
from inspect import getdoc
from typing import Any

from evalhub.scoring.catalogue import option_line
from evalhub.training.kinds import KINDS
from generators.base import ConstraintOptions
from generators.decoding.local import LocalOptions
from generators.graphs.generators import GRAPH_GENERATORS
from generators.graphs.options import TransformerOptions
from generators.registry import constraint_class, constraint_names, generator_class, generator_names
from generators.tasks import TASKS
from metrics.base import Options

_INTRODUCTION = """\
# Generators and options

This is the output of `evalhub generators`. A task's settings replace the defaults below, and a preset's
replace those. `evalhub generate --dry-run` shows what results."""


def describe_generators() -> dict[str, dict[str, dict[str, Any]]]:
    """As JSON: by group and name, each one's description and the JSON Schema of its options."""
    generators = {name: generator_class(name) for name in generator_names()}
    return {
        "generators": {
            name: {"title": generator.title, "presets": generator.presets, **_described(generator)}
            for name, generator in generators.items()
        },
        "graph_generators": {
            name: {"title": generator.title, **_described(generator)} for name, generator in GRAPH_GENERATORS.items()
        },
        "constraints": {name: _described(constraint_class(name)) for name in constraint_names()},
        "tasks": {
            name: {"description": task.description, "inputs": task.inputs, "settings": task.settings}
            for name, task in TASKS.items()
        },
        "trainings": {
            name: {
                "title": kind.title,
                "description": kind.summary,
                "file": kind.file_help,
                "options": kind.options_type.model_json_schema(),
            }
            for name, kind in KINDS.items()
        },
    }


def _described(part: Any) -> dict[str, Any]:
    return {"description": getdoc(part), "options": part.options_type.model_json_schema()}


def reference_text() -> str:
    """Markdown, which also reads well in a terminal."""
    tasks = [f"- `{name}`: {task.description} {_spelled(task.settings)}" for name, task in TASKS.items()]
    sections = [
        _INTRODUCTION,
        _section("Tasks", tasks),
        *_generator_sections(),
        *_constraint_sections(),
        *_graph_generator_sections(),
        *_training_sections(),
    ]
    return "\n\n".join(sections)


def _generator_sections() -> Iterator[str]:
    yield _section("Every generator with a local language model", _option_lines(LocalOptions))
    for name in generator_names():
        generator = generator_class(name)
        shared = LocalOptions if issubclass(generator.options_type, LocalOptions) else Options
        lines = _option_lines(generator.options_type, shared) + _preset_lines(generator.presets)
        yield _section(name, lines, getdoc(generator))


def _constraint_sections() -> Iterator[str]:
    yield _section("Every constraint", _option_lines(ConstraintOptions))
    for name in constraint_names():
        constraint = constraint_class(name)
        lines = _option_lines(constraint.options_type, ConstraintOptions)
        yield _section(f"Constraint {name}", lines, getdoc(constraint))


def _graph_generator_sections() -> Iterator[str]:
    yield _section("Every graph generator with a transformer", _option_lines(TransformerOptions))
    for name, generator in GRAPH_GENERATORS.items():
        shared = TransformerOptions if issubclass(generator.options_type, TransformerOptions) else Options
        yield _section(f"Graph generator {name}", _option_lines(generator.options_type, shared), getdoc(generator))


def _training_sections() -> Iterator[str]:
    for name, kind in KINDS.items():
        description = f"{kind.summary}\n\n`FILE`: {kind.file_help}"
        yield _section(f"`evalhub train {name}`", _option_lines(kind.options_type), description)


def _section(heading: str, lines: Sequence[str], description: str | None = None) -> str:
    paragraphs = [f"## {heading}"]
    if description:
        paragraphs.append(description)
    if lines:
        paragraphs.append("\n".join(line.rstrip() for line in lines))
    return "\n\n".join(paragraphs)


def _option_lines(options_type: type[Options], shared: type[Options] = Options) -> list[str]:
    """Those that are just as in `shared` have a section of their own, and are left out."""
    schemas = options_type.model_json_schema()["properties"]
    shared_schemas = shared.model_json_schema()["properties"]
    return [option_line(name, schema) for name, schema in schemas.items() if schema != shared_schemas.get(name)]


def _preset_lines(presets: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> list[str]:
    lines = []
    for preset, by_task in presets.items():
        for task, settings in by_task.items():
            scope = f", for {task}" if task else ""
            spelled = _spelled(settings)
            if spelled:
                lines.append(f"- Preset `{preset}`{scope}: {spelled}")
    return lines


def _spelled(settings: Mapping[str, Any]) -> str:
    """As `--set` takes them, but without prompts of several lines."""
    assignments = []
    for option, value in settings.items():
        text = "" if value is None else str(value)
        if "\n" not in text:
            assignments.append(f"`{option}={text}`")
    return ", ".join(assignments)
