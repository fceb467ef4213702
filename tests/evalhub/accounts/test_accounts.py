import re
from datetime import timedelta

from django.test import Client
from django.utils import timezone

from evalhub.accounts.models import Invitation, Token, User
from evalhub.benchmarks.invitations import first_account_path
from tests.services import PASSWORD


def sign_up(path, username):
    return Client().post(path, {"username": username, "password1": PASSWORD, "password2": PASSWORD})


def test_the_first_account_link_works_once_and_makes_an_administrator(db):
    stale, path = first_account_path(), first_account_path()
    assert sign_up(stale, "early").status_code == 404
    assert sign_up(path, "first").status_code == 302
    assert sign_up(path, "second").status_code == 404
    assert [(user.username, user.is_superuser) for user in User.objects.all()] == [("first", True)]
    assert first_account_path() is None


def test_an_invitation_makes_one_member_and_no_administrator(toy, client_of):
    def invite():
        return client_of("owner").post("/b/toy/settings/members/", {"role": "member"}).context["link"]

    link = invite()
    assert sign_up(link, "new").status_code == 302
    assert sign_up(link, "another").status_code == 404
    assert toy.memberships.get(user__username="new", user__is_superuser=False).role == "member"

    link = invite()
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client_of("outsider").post(link).status_code == 404
    assert client_of("outsider").post(invite()).url == "/b/toy/"


def test_the_last_owner_cannot_leave(toy, client_of):
    response = client_of("owner").delete("/api/benchmarks/toy/members/owner")
    assert "only owner" in response.json()["detail"]


def test_a_token_is_shown_once_and_works_until_revoked(toy, people):
    browser = Client()
    browser.force_login(people["member"])
    secret = re.search(r'value="(evalhub_[^"]+)', browser.post("/account/", {"name": "ci"}).text)[1]
    assert secret not in browser.get("/account/").text + Token.objects.get().fingerprint
    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert script.get("/api/benchmarks/toy").status_code == 200
    assert browser.get("/api/benchmarks/toy").status_code == 404, "a session must not count in the API"
    browser.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert script.get("/api/benchmarks/toy").status_code == 401
