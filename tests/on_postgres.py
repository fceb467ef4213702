"""Runs every test that uses Django's database again, on a PostgreSQL server of its own."""

import os
import subprocess
import sys

from tests.services import postgres

# A test's rows are never committed, so autovacuum would tell the planner that every table is empty.
with postgres("-F -c autovacuum=off") as url:
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--numprocesses",
        "2",
        *(sys.argv[1:] or ["tests/evalhub", "tests/annotation"]),
    ]
    status = subprocess.run(command, env=os.environ | {"TEST_DATABASE_URL": url}).returncode
sys.exit(status)
