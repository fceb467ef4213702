from functools import partial

from django import forms
from django.http import HttpRequest, HttpResponse

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.upload_forms import OneFile, UploadForm
from evalhub.benchmarks.uploads.pages import upload_page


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
    missing = forms.CharField(
        required=False, max_length=200, help_text="Numbers that stand for a missing rating, such as -999,99."
    )
    lower_is_better = forms.NullBooleanField(
        required=False,
        label="Better ratings are",
        widget=forms.Select(choices=[("", "as stored, or else higher"), ("false", "higher"), ("true", "lower")]),
    )
    replace = forms.BooleanField(required=False, help_text="Replace a rater's stored rating of the same output.")


class PreferencesForm(UploadForm):
    title = "Import preferences"
    introduction = "Choices between two outputs become a Bradley-Terry column."

    file = OneFile(help_text="A table with id, system_a, system_b, rater and winner: a system's name, or tie.")
    pool = RatingsForm.base_fields["pool"]
    replace = forms.BooleanField(required=False, help_text="Replace a rater's stored choice between the same outputs.")


@benchmark_page("member")
def add_ratings(request: HttpRequest, access: Access) -> HttpResponse:
    return upload_page(request, access, RatingsForm, partial(plan_ratings, access.benchmark))


@benchmark_page("member")
def add_preferences(request: HttpRequest, access: Access) -> HttpResponse:
    return upload_page(request, access, PreferencesForm, partial(plan_preferences, access.benchmark))
