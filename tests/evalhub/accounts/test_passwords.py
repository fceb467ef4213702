import re

import pytest
from django.test import Client

PASSWORD = "a long test passphrase"


@pytest.fixture
def member(people):
    people["member"].set_password(PASSWORD)
    people["member"].save()


def sign_in(password, **request):
    return Client().post("/login/", {"username": "member", "password": password}, **request).status_code


def test_wrong_passwords_lock_out_that_name_at_that_address(member, settings):
    assert [sign_in("wrong") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in(PASSWORD) == sign_in(PASSWORD, headers={"X-Forwarded-For": "192.0.2.1"}) == 429
    assert sign_in(PASSWORD, REMOTE_ADDR="192.0.2.2") == 302
    settings.BEHIND_PROXY = True
    assert sign_in(PASSWORD, headers={"X-Forwarded-For": "192.0.2.9, 127.0.0.1"}) == 429
    assert sign_in(PASSWORD, headers={"X-Forwarded-For": "127.0.0.1, 192.0.2.9"}) == 302


def test_a_reset_link_works_once_and_ends_sessions_tokens_and_the_lock(member, client_of):
    old, visitor = client_of("member"), Client()
    for _ in range(6):
        sign_in("wrong")
    link = re.search(r"/reset/[^\"]+", client_of("administrator").post("/server/", {"reset": "member"}).text)[0]
    form = visitor.get(link).url
    assert visitor.post(form, dict.fromkeys(["new_password1", "new_password2"], "another long phrase")).url == "/login/"
    assert (sign_in(PASSWORD), sign_in("another long phrase")) == (200, 302)
    assert (old.get("/account/").status_code, old.get("/api/benchmarks").status_code) == (302, 401)
    assert "has been used" in Client().get(link).text


def test_an_invited_rater_gets_the_open_campaigns_and_nothing_else(toy, client_of, open_campaign):
    campaign, guest = open_campaign(), Client()
    link = (
        client_of("owner").post("/api/benchmarks/toy/invitations", {"role": "rater"}, "application/json").json()["link"]
    )
    home = guest.post(link, {"username": "guest", "password1": PASSWORD, "password2": PASSWORD}, follow=True)
    assert campaign.rater_path in home.text and "New benchmark" not in home.text
    assert (guest.get("/b/toy/").status_code, guest.get("/new/").status_code) == (404, 403)
    client_of("owner").put("/api/benchmarks/toy/members/guest", {"role": "member"}, "application/json")
    assert guest.get("/b/toy/").status_code == guest.get("/new/").status_code == 200
