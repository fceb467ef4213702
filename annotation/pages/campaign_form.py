"""The form for a new campaign."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast

from django import forms
from django.http import QueryDict

from annotation.campaigns.design_files import parse_settings
from annotation.design import CONTEXT_NAMES, FEWEST_ANCHORS, MOST_ANCHORS, Design, parse_design
from annotation.models import LONGEST_NAME
from annotation.protocols.registry import PROTOCOLS
from evalhub.benchmarks.models import Benchmark
from metrics.errors import InputError
from metrics.rubrics import RUBRICS

_SUGGESTED_ITEMS = 50
# The first has no title, and is always open.
_SECTIONS = {
    "": ["name", "systems", "include_reference", "protocol", "criteria", "items", "raters_per_output", "goal"],
    "Your own criterion": ["own_name", "own_question", "own_anchors", "own_context"],
    "What raters see": [
        "instructions",
        "consent",
        "tutorial",
        "one_at_a_time",
        "show_source",
        "texts_per_screen",
        "left_field",
        "right_field",
    ],
    "Finding the best": ["budget", "stop_when_settled", "covariate"],
    "Crowd platforms and checks": ["platform", "completion_code", "screens_per_rater", "check_every"],
    "Settings from a campaign file": ["more"],
}
_GOALS = [
    ("compare", "Compare all systems on the same items"),
    ("find-best", "Find the best system, with fewer ratings"),
]
_PLATFORMS = [("link", "None: share the link"), ("prolific", "Prolific"), ("mturk", "Mechanical Turk")]
_PRESETS = [(name, f"{name.replace('_', ' ').capitalize()}: {rubric.question}") for name, rubric in RUBRICS.items()]


class Section(NamedTuple):
    """A part of the form that can be folded away."""

    title: str
    fields: list[forms.BoundField]
    # Whether one of them was changed or is at fault, so that it should be open.
    used: bool


def _protocol_choices() -> list[tuple[str, str]]:
    return [(name, protocol.title) for name, protocol in PROTOCOLS.items()]


def _text_box(rows: int, *, label: str | None = None, help_text: str = "") -> forms.CharField:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": rows}), label=label, help_text=help_text)


class CampaignForm(forms.Form):
    """Its fields take their defaults, their checks and, unless they have their own, their help from Design."""

    name = forms.CharField(max_length=LONGEST_NAME)
    systems = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="The outputs of these systems are rated."
    )
    include_reference = forms.BooleanField(
        required=False,
        label="Include the human reference, as a blind system",
        help_text="Anyone with the campaign's link then reads references, even hidden ones.",
    )
    protocol = forms.ChoiceField(required=False, choices=_protocol_choices)
    criteria = forms.MultipleChoiceField(
        required=False,
        choices=_PRESETS,
        widget=forms.CheckboxSelectMultiple,
        help_text="If you choose none, raters judge fluency, or quality for error spans.",
    )
    items = forms.IntegerField(
        required=False, min_value=1, help_text="So many items are drawn at random. Leave it empty to rate all."
    )
    raters_per_output = forms.IntegerField(required=False, min_value=1)
    goal = forms.ChoiceField(required=False, choices=_GOALS)
    own_name = forms.CharField(
        required=False, label="Criterion", help_text="Raters see this name, and the column is named after it."
    )
    own_question = forms.CharField(required=False, label="Question", help_text="Raters are asked this on every screen.")
    own_anchors = _text_box(
        rows=3, label="Anchors", help_text="Write one a line, from the lowest up, as “Label: description”."
    )
    own_context = forms.MultipleChoiceField(
        required=False,
        choices=list(CONTEXT_NAMES.items()),
        widget=forms.CheckboxSelectMultiple,
        label="Show it with",
        help_text="Raters see these texts beside the one that they rate.",
    )
    instructions = _text_box(rows=3)
    consent = _text_box(rows=4)
    tutorial = forms.BooleanField(
        required=False, help_text="Raters first practise on the presets' examples, which are in English, with feedback."
    )
    one_at_a_time = forms.BooleanField(required=False, label="One criterion at a time")
    show_source = forms.BooleanField(required=False)
    texts_per_screen = forms.IntegerField(required=False)
    left_field = forms.ChoiceField(required=False)
    right_field = forms.ChoiceField(required=False)
    budget = forms.IntegerField(required=False, min_value=1)
    stop_when_settled = forms.BooleanField(required=False)
    covariate = forms.ChoiceField(required=False)
    platform = forms.ChoiceField(required=False, choices=_PLATFORMS)
    completion_code = forms.CharField(required=False)
    screens_per_rater = forms.IntegerField(required=False, min_value=1)
    check_every = forms.IntegerField(required=False, min_value=0)
    more = _text_box(
        rows=5,
        label="TOML",
        help_text="Use this for gold items, your own tutorial or more criteria. It overrides the form.",
    )

    def __init__(self, benchmark: Benchmark, data: QueryDict | None) -> None:
        systems = [system.label for system in benchmark.systems.filter(withdrawn=False)]
        defaults = {name: setting.default for name, setting in Design.model_fields.items() if not setting.is_required()}
        suggestions = {
            "name": f"campaign-{benchmark.pools.count() + 1}",
            "systems": systems,
            "items": min(benchmark.item_count, _SUGGESTED_ITEMS),
        }
        super().__init__(data, initial=defaults | suggestions)

        item_fields = benchmark.items.get(position=0).fields
        text_fields = ["source", *(name for name, value in item_fields.items() if isinstance(value, str))]
        self._offer("systems", systems)
        self._offer("left_field", text_fields)
        self._offer("right_field", text_fields if "right" in text_fields else ["", *text_fields])
        self._offer("covariate", ["", *benchmark.columns.values_list("name", flat=True)])
        for name, field in self.fields.items():
            if not field.help_text:
                field.help_text = Design.model_fields[name].description or ""

    def _offer(self, name: str, options: Iterable[str]) -> None:
        field = cast(forms.ChoiceField, self.fields[name])
        field.choices = [(option, option or "None") for option in options]

    def sections(self) -> list[Section]:
        """All its fields, in the order of the page."""
        used = {*self.changed_data, *self.errors} if self.is_bound else set()
        return [
            Section(title, [self[name] for name in names], used=not used.isdisjoint(names))
            for title, names in _SECTIONS.items()
        ]

    def design(self) -> Design:
        """What a valid form asks for, or an InputError."""
        settings = {}
        for name, value in self.cleaned_data.items():
            # An empty field takes the design's default, but an empty statement of consent asks for none.
            if name in Design.model_fields and (name == "consent" or value not in (None, "")):
                settings[name] = value
        if own_criterion := self._own_criterion():
            settings["criteria"] = [*settings["criteria"], own_criterion]
        overrides = parse_settings(self.cleaned_data["more"], "The further settings")
        return parse_design({**settings, **overrides})

    def _own_criterion(self) -> Mapping[str, object] | None:
        values = self.cleaned_data
        if not any(values[name] for name in _SECTIONS["Your own criterion"]):
            return None
        name = values["own_name"]
        anchors = [line.strip() for line in values["own_anchors"].splitlines() if line.strip()]
        if not (name and values["own_question"] and FEWEST_ANCHORS <= len(anchors) <= MOST_ANCHORS):
            raise InputError(
                f"Your own criterion needs a name, a question, and from {FEWEST_ANCHORS} to {MOST_ANCHORS} anchors."
            )
        if name.casefold() in values["criteria"]:
            raise InputError(f"Your own criterion has the name of the preset {name}, which is ticked too.")
        return {"name": name, "question": values["own_question"], "anchors": anchors, "context": values["own_context"]}
