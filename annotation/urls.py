from django.urls import path

from annotation import rater_page, views

urlpatterns = [
    path("b/<name>/add/ratings/", views.add_ratings, name="add-ratings"),
    path("b/<name>/campaigns/", views.campaigns, name="campaigns"),
    path("b/<name>/campaigns/new/", views.new_campaign, name="new-campaign"),
    path("b/<name>/campaigns/merge/", views.merge, name="merge-pool"),
    path("b/<name>/campaigns/<int:campaign>/", views.campaign, name="campaign"),
    path("rate/<slug:secret>/", rater_page.rate, name="rate"),
]
