"""The pages that import ratings and preferences."""

from functools import partial

from django import forms
from django.http import HttpRequest, HttpResponse

from annotation import option_help
from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.upload_forms import OneFile, UploadForm
from evalhub.benchmarks.uploads.pages import upload_page
from evalhub.readers import UploadKind


class RatingsForm(UploadForm):
    """Its fields are the arguments of `plan_ratings`."""

    title = "Import ratings"
    introduction = "Ratings that were collected elsewhere become human columns."
    upload_kinds = {"file": UploadKind.RATINGS}

    file = OneFile(help_text="Give a table with the columns id, system, rater, criterion and score.")
    pool = forms.CharField(required=False, max_length=200, help_text=option_help.POOL)
    scale = forms.CharField(
        required=False,
        max_length=40,
        help_text=option_help.SCALE,
    )
    missing = forms.CharField(required=False, max_length=200, help_text=option_help.MISSING)
    lower_is_better = forms.NullBooleanField(
        required=False,
        label="Better ratings are",
        help_text="Choose lower for counts of errors, or for places in a ranking.",
        widget=forms.Select(choices=[("", "as stored, or else higher"), ("false", "higher"), ("true", "lower")]),
    )
    replace = forms.BooleanField(required=False, help_text=option_help.REPLACE_RATING)


class PreferencesForm(UploadForm):
    """Its fields are the arguments of `plan_preferences`."""

    title = "Import preferences"
    introduction = "Choices between two outputs become a Bradley-Terry column."
    upload_kinds = {"file": UploadKind.PREFERENCES}

    file = OneFile(
        help_text="Give a table with id, system_a, system_b, rater and winner, which is a system's name or tie."
    )
    pool = RatingsForm.base_fields["pool"]
    replace = forms.BooleanField(required=False, help_text=option_help.REPLACE_PREFERENCE)


@benchmark_page("member")
def add_ratings(request: HttpRequest, access: Access) -> HttpResponse:
    """Preview and store a file of ratings."""
    return upload_page(request, access, RatingsForm, partial(plan_ratings, access.benchmark))


@benchmark_page("member")
def add_preferences(request: HttpRequest, access: Access) -> HttpResponse:
    """Preview and store a file of preferences."""
    return upload_page(request, access, PreferencesForm, partial(plan_preferences, access.benchmark))
