import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from evalhub.home import SETTINGS_MODULE
from metrics.warm_up import warm_up

os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
application = get_wsgi_application()
# Load the views and kernels now, once for all the server's processes, instead of in each one's first request.
get_resolver().check()
warm_up()
