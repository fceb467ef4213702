"""The metrics and their options, described from the classes themselves."""

from inspect import getdoc
from typing import Any

from metrics.graph import GRAPH_METRICS
from metrics.registry import TASK_METRICS, metric_class, metric_names


def describe_metrics() -> dict[str, dict[str, Any]]:
    kinds = {name: metric_class(name) for name in metric_names()}
    return {
        name: {
            "title": kind.title,
            "description": getdoc(kind),
            "needs": kind.needs,
            "uses_models": kind.uses_models,
            "higher_is_better": kind.higher_is_better,
            "options": kind.options_type.model_json_schema(),
        }
        for name, kind in kinds.items()
    }


def reference_text() -> str:
    """Markdown, which also reads well in a terminal."""
    lines = [
        "# Metrics and options",
        "",
        "This is the output of `evalhub metrics`. Set an option with `--set metric.option=value`.",
    ]
    for name, metric in describe_metrics().items():
        direction = {True: " Higher is better.", False: " Lower is better.", None: ""}[metric["higher_is_better"]]
        lines += ["", f"## {name}", "", metric["description"] + direction]
        if options := metric["options"]["properties"]:
            lines += ["", *(option_line(option, schema) for option, schema in options.items())]
    lines += ["", "## Graph metrics", "", *(f"- `{name}`: {each.description}" for name, each in GRAPH_METRICS.items())]
    lines += ["", "## Default metrics by task", ""]
    lines += [f"- `{task}`: {', '.join(names)}" for task, names in TASK_METRICS.items()]
    return "\n".join([*lines, "", "Items with no references get the `open-ended` ones; `coverage` needs keywords."])


def option_line(name: str, schema: dict[str, Any]) -> str:
    default = "unset" if schema.get("default") in (None, "") else schema["default"]
    default = str(default).lower() if isinstance(default, bool) else default
    limits = f"{schema['minimum']} to {schema['maximum']}" if {"minimum", "maximum"} <= schema.keys() else ""
    choices = ", ".join(schema.get("enum", [])) or limits
    return f"- `{name}` ({choices + '; ' if choices else ''}default {default}): {schema.get('description', '')}"
