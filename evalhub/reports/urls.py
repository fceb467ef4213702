from django.urls import path

from evalhub.reports import correlation_page, item_pages, leaderboard_page

urlpatterns = [
    path("b/<name>/", leaderboard_page.leaderboard, name="leaderboard"),
    path("b/<name>/correlation/", correlation_page.correlation, name="correlation"),
    path("b/<name>/items/", item_pages.items, name="items"),
    path("b/<name>/items/<int:number>/", item_pages.item, name="item"),
]
