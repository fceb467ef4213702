"""Settings come from the environment variables listed in docs/running.md."""

import os
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from evalhub.common.home import secret_key
from evalhub.site import installed
from metrics.home import home_folder

HOME = home_folder()
SECRET_KEY = os.environ.get("EVALHUB_SECRET_KEY") or secret_key()
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *os.environ.get("EVALHUB_HOSTS", "").replace(",", " ").split()]

# The public address, where a proxy that ends TLS stands in front.
SITE = urlsplit(os.environ.get("EVALHUB_URL", ""))
BEHIND_PROXY = SITE.scheme == "https"
if SITE.hostname:
    ALLOWED_HOSTS.append(SITE.hostname)
if BEHIND_PROXY:
    CSRF_TRUSTED_ORIGINS = [f"https://{SITE.netloc}"]
    SECURE_PROXY_SSL_HEADER = "HTTP_X_FORWARDED_PROTO", "https"
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = SITE.netloc
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = int(timedelta(days=365).total_seconds())
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_PRELOAD = True

HEARTBEAT_SECONDS = float(os.environ.get("EVALHUB_HEARTBEAT_SECONDS") or 5)
MODEL_JOBS = int(os.environ.get("EVALHUB_MODEL_JOBS") or 100)
MODEL_HOURS = float(os.environ.get("EVALHUB_MODEL_HOURS") or 12)

EXTENSIONS = installed.EXTENSIONS
INSTALLED_APPS = [
    *installed.APPS,
    # These have templates, and no tables.
    "evalhub.exchange",
    "evalhub.kinds.text",
    "evalhub.site",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    # As an app it serves the API's documentation page from our own static files.
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "evalhub.site.middleware.Guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "evalhub.jobs.quota.remember_requests",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "evalhub.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "evalhub.site.templatetags.display",
                "evalhub.site.templatetags.navigation",
            ],
        },
    }
]

_CONNECTION_SECONDS = 300
DATABASES: dict[str, Any] = {}
if os.environ.get("DATABASE_URL"):
    DATABASES["default"] = dj_database_url.config(conn_max_age=_CONNECTION_SECONDS, conn_health_checks=True)
else:
    DATABASES["default"] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "evalhub.sqlite3",
        "CONN_MAX_AGE": _CONNECTION_SECONDS,
    }
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A transaction that takes the write lock at its start waits its turn; one that takes it later fails at once.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "init_command": "PRAGMA journal_mode=WAL",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = os.environ.get("BROKER_URL") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
if CELERY_BROKER_URL.startswith(("sqla+", "sqlalchemy+")):
    # That prefix names kombu's transport for SQL, and ours takes its place.
    CELERY_BROKER_URL = CELERY_BROKER_URL.partition("+")[2]
    CELERY_BROKER_TRANSPORT = "evalhub.jobs.broker:Transport"
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
# A message that cannot be sent is not worth waiting for: the workers' recovery sends it again.
CELERY_TASK_PUBLISH_RETRY = False
# A busy worker then holds no message that an idle one could take. A second delivery finds its row claimed.
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# A forked child would inherit the SQLite locks that the worker's threads hold just then, and could not release them.
CELERY_WORKER_POOL_START_METHOD = "spawn"
# In seconds. A spawned child loads Django and the libraries first, perhaps on busy cores.
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 300
# In seconds. Our tasks return nothing, so there is no use in waiting long for a dead child's result.
CELERY_WORKER_LOST_WAIT = 1
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By name and address together, so that nobody can lock out another, or a whole lab.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 6
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_CLIENT_IP_CALLABLE = "evalhub.accounts.passwords.client_address"
AXES_LOCKOUT_CALLABLE = "evalhub.accounts.passwords.locked_out"
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False
AXES_ENABLE_ADMIN = False
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "home"
# Browsers share cookies between the ports of a host, where other Django sites may run.
SESSION_COOKIE_NAME = "evalhub_session"
CSRF_COOKIE_NAME = "evalhub_csrf"

NINJA_PAGINATION_CLASS = "evalhub.common.pagination.Bounded"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
FILE_UPLOAD_HANDLERS = [
    "evalhub.benchmarks.uploads.folders.FolderKeepingHandler",
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
