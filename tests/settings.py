"""The product's settings, in a folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["EVALHUB_HOME"] = tempfile.mkdtemp(prefix="evalhub-test-")
atexit.register(shutil.rmtree, os.environ["EVALHUB_HOME"], ignore_errors=True)
# Tests build their own tiny models, and reach no hub.
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": os.environ["EVALHUB_HOME"] + "/hub"}
# A developer's shell may point these at a real instance.
for variable in ("DATABASE_URL", "BROKER_URL", "EVALHUB_URL"):
    os.environ.pop(variable, None)
if url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from evalhub.site.settings import *  # noqa: E402, F403
from evalhub.site.settings import DATABASES, HOME  # noqa: E402

# A file, so that the threads of a test lock each other out as processes do.
if not os.environ.pop("DATABASE_URL", None):
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
