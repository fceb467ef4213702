"""Every page and endpoint, as each kind of person. A new one fails here until `addresses.py` has its rule."""

import pytest

from evalhub.benchmarks.changes import change_settings
from tests.evalhub.accounts import addresses
from tests.evalhub.accounts.addresses import ALLOWED, NEEDS, PEOPLE, endpoints, filler, pages

OF_GRAPHS = [addresses.GRAPH_PAGES.split(), addresses.GRAPH_ENDPOINTS.split(", ")]


def test_every_address_has_a_rule():
    assert {name for name, *_ in [*pages(), *endpoints()]} == NEEDS.keys()


def visit(client, name, path, method=None, takes_files=False, upload=None):
    """Its status, where being sent to sign in is 401."""
    if takes_files:
        with upload.open("rb") as first, upload.open("rb") as second:
            response = client.post(
                path, {"file": first, "files": second, "model": "x"} | ({"name": "x"} if "/api/" in name else {})
            )
    elif method:
        body = None if method == "get" else addresses.STRICT_BODIES.get(name, addresses.BODY)
        response = getattr(client, method)(path, body, content_type="application/json")
    elif (response := client.get(path)).status_code == 405:
        response = client.post(path)
    assert "default-src 'none'; script-src 'self';" in response["Content-Security-Policy"]
    return 401 if response.headers.get("Location", "").startswith("/login/") else response.status_code


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("kind", ["rated", "graph_benchmark"])
def test_a_benchmarks_addresses_admit_just_the_right_people(request, db, client_of, write, kind, public):
    benchmark, upload = request.getfixturevalue(kind), write("new.txt", ["a b"] * 4)
    change_settings(benchmark, public=public)
    fill = filler(benchmark)
    for person in PEOPLE[:-1]:
        client, visible = client_of(person), public or person in ALLOWED["submitter"]
        for is_api, found in enumerate([[(name, None, path, False) for name, path in pages()], endpoints()]):
            for name, method, path, takes_files in (
                each for each in found if "<name>" in each[2] or "{name}" in each[2]
            ):
                if path.startswith("/s/"):
                    continue
                need = "owner" if kind == "graph_benchmark" and name in ("export", "GET/export") else NEEDS[name]
                status = visit(
                    client, name, fill(path) + "?layout=archive" * (name == "export"), method, takes_files, upload
                )
                served = name in OF_GRAPHS[is_api] if kind == "graph_benchmark" else name not in OF_GRAPHS[is_api][:2]
                if visible and served and person in ALLOWED[need]:
                    assert status in (200, 400 if is_api else 302), (name, person)
                elif person is None and not is_api:
                    assert status == 401, (name, person)
                elif not visible or person in ALLOWED[NEEDS[name]] * (not served):
                    assert status == 404, (name, person)
                else:
                    assert status in (403 if person else 401, *[404] * (not served)), (name, person)


@pytest.mark.parametrize("person", PEOPLE)
def test_the_other_addresses_admit_just_the_right_people(people, client_of, write, person):
    def fill(path):
        path = path.replace("<int:token>", "1").replace("<slug:kind_name>", "graph")
        return path.translate(str.maketrans("", "", "<>{}:"))

    for name, method, path, takes_files in [*((name, None, path, False) for name, path in pages()), *endpoints()]:
        if "/b/" not in path and "{name}" not in path:
            status = visit(client_of(person), name, fill(path), method, takes_files, write("x.txt", ["x"]))
            refused = status in (401, 403)
            assert status < 500, name
            assert refused != (person in ALLOWED[NEEDS[name]]) or name in ("logout", "suite"), name
