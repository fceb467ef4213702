"""The addresses of the members' pages, and of the rater's."""

from django.urls import path

from annotation.corrections.criteria import CRITERIA
from annotation.corrections.pools import POOLS
from annotation.pages import campaigns, imports, results
from annotation.rating import page as rating
from evalhub.benchmarks.corrections.pages import correction_urls

urlpatterns = [
    path("b/<name>/add/ratings/", imports.add_ratings, name="add-ratings"),
    path("b/<name>/add/preferences/", imports.add_preferences, name="add-preferences"),
    path("b/<name>/agreement/", results.agreement, name="agreement"),
    path("b/<name>/campaigns/", campaigns.campaigns, name="campaigns"),
    path("b/<name>/campaigns/new/", campaigns.new_campaign, name="new-campaign"),
    path("b/<name>/campaigns/<int:campaign>/", campaigns.campaign, name="campaign"),
    path("b/<name>/campaigns/merge/", results.merge, name="merge-pool"),
    path("b/<name>/campaigns/pools/<int:pool>/", results.pool, name="pool"),
    path("b/<name>/campaigns/pools/<int:pool>/export/", results.export, name="export-answers"),
    *correction_urls(POOLS, "campaigns/pools"),
    *correction_urls(CRITERIA, "campaigns/criteria"),
    path("rate/practice/", rating.practice, name="rate-practice"),
    path("rate/<slug:secret>/", rating.rate, name="rate"),
    path("rate/<slug:secret>/sync/", rating.sync, name="rate-sync"),
]
