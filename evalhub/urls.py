from django.urls import include, path

from evalhub.api import api
from evalhub.installed import APPS

urlpatterns = [path("api/", api.urls), *(path("", include(f"{app}.urls")) for app in APPS)]
