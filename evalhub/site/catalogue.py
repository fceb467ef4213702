"""The generators, constraints and tasks, described from the classes themselves."""

from inspect import getdoc
from typing import Any

from evalhub.scoring.catalogue import option_line
from generators.base import ConstraintOptions
from generators.decoding.local import LocalOptions
from generators.graphs.generators import GRAPH_GENERATORS
from generators.graphs.options import TransformerOptions
from generators.registry import constraint_class, constraint_names, generator_class, generator_names
from generators.tasks import TASKS
from metrics.base import Options


def describe_generators() -> dict[str, dict[str, dict[str, Any]]]:
    def described(kind: Any) -> dict[str, Any]:
        return {"description": getdoc(kind), "options": kind.options_type.model_json_schema()}

    generators = {name: generator_class(name) for name in generator_names()}
    return {
        "generators": {
            name: {"title": kind.title, "presets": kind.presets, **described(kind)} for name, kind in generators.items()
        },
        "graph_generators": {name: {"title": kind.title, **described(kind)} for name, kind in GRAPH_GENERATORS.items()},
        "constraints": {name: described(constraint_class(name)) for name in constraint_names()},
        "tasks": {
            name: {"description": task.description, "inputs": task.inputs, "settings": task.settings}
            for name, task in TASKS.items()
        },
    }


def _own_lines(schema: dict[str, Any], shared: type[Options] = Options) -> list[str]:
    common = shared.model_json_schema()["properties"]
    return [option_line(name, each) for name, each in schema["properties"].items() if each != common.get(name)]


def _spelled(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"`{key}={'' if value is None else value}`" for key, value in settings.items() if "\n" not in str(value)
    )


def reference_text() -> str:
    """Markdown, which also reads well in a terminal."""
    from evalhub.training.files import KINDS

    described = describe_generators()
    lines = [
        "# Generators and options",
        "",
        "This is the output of `evalhub generators`. A task's settings replace the defaults below, and a preset's",
        "replace those. `evalhub generate --dry-run` shows what results.",
        "",
        "## Tasks",
        "",
        *(
            f"- `{name}`: {task['description']} {_spelled(task['settings'])}"
            for name, task in described["tasks"].items()
        ),
        "",
        "## Every generator with a local language model",
        "",
        *_own_lines(LocalOptions.model_json_schema()),
    ]
    for name, generator in described["generators"].items():
        local = issubclass(generator_class(name).options_type, LocalOptions)
        presets = [
            f"- Preset `{preset}`{f', for {task}' if task else ''}: {_spelled(settings)}"
            for preset, by_task in generator["presets"].items()
            for task, settings in by_task.items()
            if _spelled(settings)
        ]
        options = _own_lines(generator["options"], LocalOptions if local else Options) + presets
        lines += ["", f"## {name}", "", generator["description"], *[""][: len(options)], *options]
    lines += ["", "## Every constraint", "", *_own_lines(ConstraintOptions.model_json_schema())]
    for name, each in described["constraints"].items():
        lines += [
            "",
            f"## Constraint {name}",
            "",
            each["description"],
            "",
            *_own_lines(each["options"], ConstraintOptions),
        ]
    lines += [
        "",
        "## Every graph generator with a transformer",
        "",
        *_own_lines(TransformerOptions.model_json_schema()),
    ]
    for name, each in described["graph_generators"].items():
        options = _own_lines(each["options"], TransformerOptions if name.startswith("flowgen") else Options)
        lines += ["", f"## Graph generator {name}", "", each["description"], *[""][: len(options)], *options]
    for name, kind in KINDS.items():
        lines += ["", f"## `evalhub train {name}`", "", *_own_lines(kind.options_type.model_json_schema())]
    return "\n".join(line.rstrip() for line in lines)
