"""The application that gunicorn loads, once, before it forks its processes."""

import gc
import os
import sys

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from evalhub.common.home import SETTINGS_MODULE
from metrics.warm_up import warm_up

os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
# A thread that holds a lock lets go of the interpreter at each statement, and should get it back soon.
sys.setswitchinterval(0.001)
application = get_wsgi_application()
# Load the views and kernels now, once for all the server's processes, instead of in each one's first request.
get_resolver().check()
warm_up()
# Or each process would walk all that is loaded now and then, and copy it in doing so.
gc.freeze()
