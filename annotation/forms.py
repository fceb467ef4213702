from typing import Any

from django import forms

from annotation.campaigns import MOST_RATERS_PER_OUTPUT
from annotation.models import Criterion
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.upload_pages import OneFile, UploadForm
from metrics.rubrics import RUBRICS

_SUGGESTED_ITEMS = 50


class RatingsForm(UploadForm):
    title = "Import ratings"
    introduction = "Ratings that were collected elsewhere become human columns."

    file = OneFile(help_text="A table with id, system, rater, criterion and score.")
    pool = forms.CharField(
        required=False, max_length=200, help_text="Each pool of raters has its own columns. Default: the file's name."
    )
    scale = forms.CharField(
        required=False,
        max_length=40,
        help_text="Its ends, such as 1:5; or relative or unbounded, which are ranked. Default: as the ratings imply.",
    )
    lower_is_better = forms.NullBooleanField(
        required=False,
        label="Better ratings are",
        widget=forms.Select(choices=[("", "as stored, or else higher"), ("false", "higher"), ("true", "lower")]),
    )
    replace = forms.BooleanField(required=False, help_text="Replace a rater's stored rating of the same output.")


class CampaignForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Raters do not see it.")
    systems = forms.ModelMultipleChoiceField(System.objects.none(), widget=forms.CheckboxSelectMultiple)
    criteria = forms.MultipleChoiceField(
        choices=[(name, f"{name.capitalize()}: {rubric.question}") for name, rubric in RUBRICS.items()],
        initial=["fluency"],
        widget=forms.CheckboxSelectMultiple,
    )
    item_count = forms.IntegerField(
        min_value=1, label="Items", help_text="Drawn at random. Every system is rated on the same ones."
    )
    raters_per_output = forms.IntegerField(min_value=1, max_value=MOST_RATERS_PER_OUTPUT, initial=1)
    show_source = forms.BooleanField(
        required=False, help_text="These criteria judge a text alone, and seeing its source can sway raters."
    )
    instructions = forms.CharField(required=False, max_length=2000, widget=forms.Textarea({"rows": 3}))

    def __init__(self, benchmark: Benchmark, data: Any) -> None:
        systems = benchmark.systems.filter(withdrawn=False)
        super().__init__(data, initial={"systems": systems, "item_count": min(benchmark.item_count, _SUGGESTED_ITEMS)})
        self.fields["systems"].queryset = systems  # type: ignore[attr-defined]


class AnswerForm(forms.Form):
    assignment = forms.UUIDField()

    def __init__(self, criteria: list[Criterion], data: Any) -> None:
        super().__init__(data)
        self._criteria = criteria
        for criterion in criteria:
            self.fields[f"score-{criterion.pk}"] = forms.IntegerField(
                min_value=int(criterion.low), max_value=int(criterion.high)
            )

    def scores(self) -> dict[int, int]:
        return {criterion.pk: self.cleaned_data[f"score-{criterion.pk}"] for criterion in self._criteria}
