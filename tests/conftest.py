import os

import pytest
from hypothesis import settings

from tests.shared_data import NO_DATA

pytest_plugins = ["tests.fixtures", "tests.services", "tests.tiny_models", "tests.mock_endpoint", "tests.raters"]

# Compiling a kernel can fall inside any example, so there is no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("thorough", deadline=None, max_examples=2000, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="Fail every test that a missing program would skip.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # The data sets are no part of the project, so a clone may lack them. Where they are there, nothing skips for them.
    if report.skipped and item.config.getoption("--forbid-skips") and NO_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    if os.environ.get("TEST_DATABASE_URL"):
        items[:] = [
            item for item in items if "_django_db_helper" in item.fixturenames and "sqlite_only" not in item.keywords
        ]
