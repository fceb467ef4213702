"""The metrics and their options, described from the classes themselves."""

from inspect import cleandoc
from typing import Any, TypedDict

from metrics.graph import GRAPH_METRICS
from metrics.registry import TASK_METRICS, metric_class, metric_names

_DIRECTIONS = {True: " Higher is better.", False: " Lower is better.", None: ""}


class MetricDescription(TypedDict):
    """One entry of /api/metrics."""

    title: str
    description: str
    # What the items must have, such as "references".
    needs: str | None
    uses_models: bool
    higher_is_better: bool | None
    # A JSON Schema.
    options: dict[str, Any]


def describe_metrics() -> dict[str, MetricDescription]:
    """By name, with those of plug-ins."""
    descriptions = {}
    for name in metric_names():
        metric = metric_class(name)
        descriptions[name] = MetricDescription(
            title=metric.title,
            description=cleandoc(metric.__doc__ or ""),
            needs=metric.needs,
            uses_models=metric.uses_models,
            higher_is_better=metric.higher_is_better,
            options=metric.options_type.model_json_schema(),
        )
    return descriptions


def reference_text() -> str:
    """Markdown, which also reads well in a terminal."""
    lines = [
        "# Metrics and options",
        "",
        "This is the output of `evalhub metrics`. Set an option with `--set metric.option=value`.",
    ]
    for name, metric in describe_metrics().items():
        direction = _DIRECTIONS[metric["higher_is_better"]]
        lines += ["", f"## {name}", "", metric["description"] + direction]
        if options := metric["options"]["properties"]:
            lines += ["", *(option_line(option, schema) for option, schema in options.items())]
    lines += ["", "## Graph metrics", ""]
    lines += [f"- `{name}`: {graph_metric.description}" for name, graph_metric in GRAPH_METRICS.items()]
    lines += ["", "## Default metrics by task", ""]
    lines += [f"- `{task}`: {', '.join(names)}" for task, names in TASK_METRICS.items()]
    lines += ["", "Items with no references get the `open-ended` ones; `coverage` needs keywords."]
    return "\n".join(lines)


def option_line(name: str, schema: dict[str, Any]) -> str:
    """A Markdown list item with the option's choices or range, its default and its help, from its JSON Schema."""
    facts = []
    if schema.get("enum"):
        facts.append(", ".join(schema["enum"]))
    elif "minimum" in schema and "maximum" in schema:
        facts.append(f"{schema['minimum']} to {schema['maximum']}")

    default = schema.get("default")
    if default in (None, ""):
        default = "unset"
    elif isinstance(default, bool):
        default = str(default).lower()
    facts.append(f"default {default}")
    return f"- `{name}` ({'; '.join(facts)}): {schema.get('description', '')}"
