"""The forms that create a graph benchmark, upload graphs and start a generator."""

from collections.abc import Mapping
from inspect import getdoc
from typing import Any

from django import forms

from evalhub.benchmarks.forms import OutputsForm, SettingsForm
from evalhub.benchmarks.upload_forms import ManyFiles, OneFile, UploadForm
from evalhub.generation.choosing import ChosenForm, Draft, Group
from evalhub.generation.forms import SystemFields
from evalhub.scoring.forms import option_field
from generators.graphs.generators import GRAPH_GENERATORS, graph_generator_class

_FORMATS = (
    "Give an edge list as text or CSV, GraphML, GML, Pajek, an adjacency list, Matrix Market, or SciPy's sparse npz."
)


class GraphBenchmarkForm(UploadForm, SettingsForm):
    """Its fields are the arguments of `plan_graph_benchmark`."""

    title = "New graph benchmark"
    introduction = "Its edges are divided: 85% for training, 10% for validation, and 5% that stay hidden for testing."
    field_order = ["name", "graph", "labels", "seed"]

    name = forms.CharField(max_length=80, help_text="Use letters, digits, dots, dashes and underscores.")
    graph = OneFile(help_text=_FORMATS)
    labels = OneFile(required=False, label="Node classes", help_text="Give a table with node and class.")
    seed = forms.IntegerField(initial=0, min_value=0, help_text="It decides the split, and is neither kept nor shown.")
    # Django takes None as removing an inherited field.
    language = None  # type: ignore[assignment]
    hide_references = None  # type: ignore[assignment]


class GraphOutputsForm(OutputsForm):
    """A graph has no items, so an upload cannot be partial."""

    title = "Upload graphs"
    introduction = (
        "Each file is one system, named after the file. With a system name, all are that system's. "
        "Send a system's graphs and scores together."
    )
    data_link = "The training edges are under Graphs"
    # A graph's files take no mapping.
    upload_kinds = {}

    files = ManyFiles(
        help_text=f"{_FORMATS} NAME.scores.csv, with source, target and score, has NAME's scores for pairs."
    )
    partial = None  # type: ignore[assignment]


class GraphChoiceForm(forms.Form):
    """The generator decides which options there are."""

    generator = forms.ChoiceField(
        choices=lambda: [(name, generator.title) for name, generator in GRAPH_GENERATORS.items()],
        help_text="This method makes the graphs.",
    )


class GraphRunForm(ChosenForm, SystemFields):
    """A field for each of a generator's options. The options object does the checking."""

    choice_form = GraphChoiceForm

    def __init__(self, data: Mapping[str, Any] | None, draft: Draft) -> None:
        super().__init__(data, draft)
        self.generator = draft.choice["generator"]
        generator_type = graph_generator_class(self.generator)
        self.title = generator_type.title
        self.about = getdoc(generator_type)
        self._options = generator_type.options_type.model_json_schema()["properties"]
        self.fields |= {name: option_field(schema) for name, schema in self._options.items()}
        self.show_typed()

    def own_fields(self) -> list[forms.BoundField]:
        """Those that are about the run, such as its name and seed."""
        return [field for field in self if field.name not in self._options]

    def groups(self) -> list[Group]:
        """The generator's options, if it has any."""
        fields = [self[name] for name in self._options]
        return [self.group(f"Options of {self.title}", fields)] if fields else []

    def settings(self) -> dict[str, Any]:
        """The options of a valid form. One that was left empty keeps its default."""
        return {name: self.cleaned_data[name] for name in self._options if self.cleaned_data[name] != ""}
