"""Access rules live in evalhub/benchmarks/access.py, and nowhere else."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
ROLES = {"rater", "submitter", "member", "owner"}


def names_a_role(node):
    """Such as Role.OWNER or "owner", anywhere in the expression."""
    for part in ast.walk(node):
        if isinstance(part, ast.Constant) and part.value in ROLES:
            return True
        if isinstance(part, ast.Attribute) and ast.unparse(part.value) == "Role":
            return True
    return False


def rules_in(source):
    """The code that refuses a viewer, compares a role, or looks memberships up by one."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Raise) and node.exc and "PermissionDenied" in ast.unparse(node.exc):
            yield ast.unparse(node)
        if isinstance(node, ast.Compare) and "role" in ast.unparse(node).lower() and names_a_role(node):
            yield ast.unparse(node)
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in ("filter", "exclude", "get", "Q"):
            for keyword in node.keywords:
                if "role" in (keyword.arg or "").split("__") and names_a_role(keyword.value):
                    yield ast.unparse(keyword)


@pytest.mark.parametrize(
    "rule",
    [
        "raise PermissionDenied('No.')",
        "held == Role.OWNER",
        "membership.role in ('member', 'owner')",
        "users.filter(memberships__role=Role.RATER)",
    ],
)
def test_the_guard_notices_a_rule(rule):
    assert list(rules_in(rule))


def test_no_other_module_refuses_a_viewer_or_compares_roles():
    files = [file for package in ("evalhub", "annotation") for file in (ROOT / package).rglob("*.py")]
    found = {
        file.relative_to(ROOT).as_posix(): list(rules_in(file.read_text(encoding="utf-8")))
        for file in files
        # The readers know no accounts. A role there is what a file's column holds, such as the rater.
        if not {"migrations", "readers"} & set(file.relative_to(ROOT).parts)
    }
    assert found.pop("evalhub/benchmarks/access.py")
    # Whether a benchmark has submitters is a fact about it, and says nothing of any viewer.
    assert found.pop("evalhub/benchmarks/models.py") == ["role='submitter'"]
    assert {file: rules for file, rules in found.items() if rules} == {}
