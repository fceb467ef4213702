from inspect import getdoc
from typing import Any

from django import forms

from evalhub.benchmarks.forms import OutputsForm, SettingsForm
from evalhub.benchmarks.upload_pages import ManyFiles, OneFile, UploadForm
from evalhub.generation.forms import SystemFields
from evalhub.scoring.forms import option_field
from generators.graphs.generators import GRAPH_GENERATORS

_FORMATS = "An edge list as text or CSV, GraphML, Matrix Market, or SciPy's sparse npz."


class GraphBenchmarkForm(UploadForm, SettingsForm):
    title = "New graph benchmark"
    introduction = "Its edges are divided: 85% for training, 10% for validation, and 5% that stay hidden for testing."
    field_order = ["name", "graph", "labels", "seed"]

    name = forms.CharField(max_length=80, help_text="Letters, digits, dots, dashes and underscores.")
    graph = OneFile(help_text=_FORMATS)
    labels = OneFile(required=False, label="Node classes", help_text="A table with node and class.")
    seed = forms.IntegerField(initial=0, min_value=0, help_text="Of the split. It is neither kept nor shown.")
    language = hide_references = None  # type: ignore[assignment]


class GraphOutputsForm(OutputsForm):
    title = "Upload graphs"
    introduction = (
        "Each file is one system, named after the file. With a system name, all are that system's. "
        "Send a system's graphs and scores together."
    )

    files = ManyFiles(
        help_text=f"{_FORMATS} NAME.scores.csv, with source, target and score, has NAME's scores for pairs."
    )
    partial = None  # type: ignore[assignment]


class GraphRunForm(SystemFields):
    """A field for each of a generator's options. The options object does the checking."""

    def __init__(self, data: Any, generator: str, earlier: dict[str, Any]) -> None:
        super().__init__(data, initial=earlier)
        kind = GRAPH_GENERATORS[generator]
        self.generator, self.title, self.about = generator, kind.title, getdoc(kind)
        self._options = kind.options_type.model_json_schema()["properties"]
        self.fields |= {name: option_field(schema) for name, schema in self._options.items()}

    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self._options]

    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._options]

    def settings(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self._options if self.cleaned_data[name] != ""}
