"""Every address of the site."""

from django.urls import URLResolver, include, path

from evalhub.site.api import api
from evalhub.site.installed import SERVED_PACKAGES

urlpatterns: list[URLResolver] = [path("api/", api.urls)]
urlpatterns += [path("", include(f"{package}.urls")) for package in SERVED_PACKAGES]
