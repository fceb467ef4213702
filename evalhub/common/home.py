"""Getting an instance's folder and database ready for use."""

import os
import secrets
from pathlib import Path

from filelock import FileLock

from metrics.errors import InputError
from metrics.extras import require_extra
from metrics.home import home_folder

SETTINGS_MODULE = "evalhub.site.settings"


def secret_key() -> str:
    """Django's SECRET_KEY. It is made on first use, and kept in the home folder."""
    path = home_folder() / "secret-key"
    with _lock():
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def start_django() -> None:
    """Load Django, and create or migrate the database."""
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    if os.environ.get("DATABASE_URL", "").startswith("postgres") or os.environ.get("BROKER_URL", "").startswith(
        "redis"
    ):
        require_extra("team", "Using PostgreSQL or Redis")
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    django.setup()
    with _lock():
        if connection.vendor == "sqlite":
            # It holds hidden references, and the folder may be one that others can read.
            Path(settings.DATABASES["default"]["NAME"]).touch(mode=0o600)
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise InputError(f"The database cannot be opened: {error}") from None
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            # Several hosts may start at once. The lock ends with the connection.
            if connection.vendor == "postgresql":
                connection.cursor().execute("SELECT pg_advisory_lock(hashtext('evalhub migrations'))")
            call_command("migrate", verbosity=0)
            connection.close()


def _lock() -> FileLock:
    return FileLock(home_folder() / "setup.lock")
