from typing import Any

from django import forms

from annotation.campaigns.design import CONTEXT_NAMES, Design, parse_design, parse_settings
from annotation.rating.protocols import PROTOCOLS
from evalhub.benchmarks.models import Benchmark
from metrics.errors import InputError
from metrics.rubrics import RUBRICS

_SUGGESTED_ITEMS = 50
_SECTIONS = {
    "": "name systems include_reference protocol criteria items raters_per_output goal",
    "Your own criterion": "own_name own_question own_anchors own_context",
    "What raters see": "instructions consent tutorial one_at_a_time show_source texts_per_screen "
    "left_field right_field",
    "Finding the best": "budget stop_when_settled covariate",
    "Crowd platforms and checks": "platform completion_code screens_per_rater check_every",
    "Settings from a campaign file": "more",
}


def _choices(options: dict[str, str], **arguments: Any) -> forms.ChoiceField:
    return forms.ChoiceField(choices=list(options.items()), required=False, **arguments)


def _boxes(options: dict[str, str], **arguments: Any) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(choices=list(options.items()), required=False, widget=widget, **arguments)


def _lines(rows: int, **arguments: Any) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": rows}), **arguments)


class CampaignForm(forms.Form):
    """Its fields take their defaults and their checks from Design."""

    name = forms.CharField(max_length=200)
    systems = _boxes({})
    include_reference = forms.BooleanField(
        required=False,
        label="Include the human reference, as a blind system",
        help_text="Anyone with the campaign's link then reads references, even hidden ones.",
    )
    protocol = _choices({name: protocol.title for name, protocol in PROTOCOLS.items()})
    criteria = _boxes(
        {name: f"{name.replace('_', ' ').capitalize()}: {rubric.question}" for name, rubric in RUBRICS.items()},
        help_text="With none chosen: fluency, or quality for error spans.",
    )
    items = forms.IntegerField(required=False, min_value=1, help_text="Drawn at random. Empty: all.")
    raters_per_output = forms.IntegerField(required=False, min_value=1, help_text="Agreement needs at least 2.")
    goal = _choices(
        {"compare": "Compare all systems on the same items", "find-best": "Find the best system, with fewer ratings"}
    )
    own_name = forms.CharField(required=False, label="Criterion")
    own_question = forms.CharField(required=False, label="Question")
    own_anchors = _lines(3, label="Anchors", help_text="One a line, from the lowest up, as “Label: description”.")
    own_context = _boxes(CONTEXT_NAMES, label="Show it with")
    instructions = _lines(3)
    consent = _lines(4)
    tutorial = forms.BooleanField(required=False, help_text="The presets' examples, in English, with feedback.")
    one_at_a_time = forms.BooleanField(required=False, label="One criterion at a time")
    show_source = forms.BooleanField(required=False)
    texts_per_screen = forms.IntegerField(required=False)
    left_field = _choices({})
    right_field = _choices({})
    budget = forms.IntegerField(required=False, min_value=1)
    stop_when_settled = forms.BooleanField(required=False)
    covariate = _choices({})
    platform = _choices({"link": "None: share the link", "prolific": "Prolific", "mturk": "Mechanical Turk"})
    completion_code = forms.CharField(required=False)
    screens_per_rater = forms.IntegerField(required=False, min_value=1)
    check_every = forms.IntegerField(required=False, min_value=0)
    more = _lines(
        5, label="TOML", help_text="For gold items, your own tutorial or more criteria. It overrides the form."
    )

    def __init__(self, benchmark: Benchmark, data: Any) -> None:
        systems = [system.label for system in benchmark.systems.filter(withdrawn=False)]
        initial = {name: setting.default for name, setting in Design.model_fields.items() if not setting.is_required()}
        initial |= {"systems": systems, "items": min(benchmark.item_count, _SUGGESTED_ITEMS)}
        super().__init__(data, initial=initial | {"name": f"campaign-{benchmark.pools.count() + 1}"})
        texts = [
            "source",
            *(key for key, value in benchmark.items.get(position=0).fields.items() if type(value) is str),
        ]
        columns = ["", *benchmark.columns.values_list("name", flat=True)]
        for name, options in {
            "systems": systems,
            "left_field": texts,
            "right_field": texts,
            "covariate": columns,
        }.items():
            self.fields[name].choices = [(option, option or "None") for option in options]  # type: ignore[attr-defined]
        if "right" not in texts:
            self.fields["right_field"].choices = [("", "None"), *zip(texts, texts, strict=True)]  # type: ignore[attr-defined]
        for name, setting in Design.model_fields.items():
            if name in self.fields and name not in ("systems", "include_reference", "goal"):
                self.fields[name].help_text = self.fields[name].help_text or setting.description or ""

    def sections(self) -> list[tuple[str, list[forms.BoundField], bool]]:
        """Each with its fields, and whether it has been used."""
        used = {*self.changed_data, *self.errors} if self.is_bound else set()
        return [
            (title, [self[name] for name in names.split()], bool(used.intersection(names.split())))
            for title, names in _SECTIONS.items()
        ]

    def design(self) -> Design:
        values = dict(self.cleaned_data)
        own = {name[4:]: values.pop(name) for name in _SECTIONS["Your own criterion"].split()}
        if any(own.values()):
            anchors = [line.strip() for line in own["anchors"].splitlines() if line.strip()]
            if not (own["name"] and own["question"] and 2 <= len(anchors) <= 9):
                raise InputError("Your own criterion needs a name, a question, and from 2 to 9 anchors.")
            if own["name"].casefold() in values["criteria"]:
                raise InputError(f"Your own criterion has the name of the preset {own['name']}, which is ticked too.")
            values["criteria"] = [*values["criteria"], own | {"anchors": anchors}]
        more = parse_settings(values.pop("more"), "The further settings")
        given = {name: value for name, value in values.items() if name == "consent" or value not in (None, "")}
        return parse_design({**given, **more})
