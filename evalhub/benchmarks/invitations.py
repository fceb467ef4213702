"""One-time links: the only way to an account from the browser."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from evalhub.accounts.models import Invitation, Membership, User, fingerprint
from evalhub.benchmarks.access import highest_role, inviter_may_invite, is_guest_role
from evalhub.benchmarks.models import Benchmark
from metrics.errors import InputError

_LIFETIME = timedelta(days=7)
_SPENT = "This link has been used or revoked, or has expired."


def invitation_path(benchmark: Benchmark | None, role: str = "", inviter: User | None = None) -> str:
    """Make an invitation, and return its link without the host. With no benchmark, it is for the first account."""
    secret = secrets.token_urlsafe(24)
    Invitation.objects.create(
        fingerprint=fingerprint(secret),
        benchmark=benchmark,
        role=role,
        inviter=inviter,
        expires=timezone.now() + _LIFETIME,
    )
    return reverse("join", args=[secret])


def _valid() -> QuerySet[Invitation]:
    return Invitation.objects.filter(inviter_may_invite(), expires__gt=timezone.now())


def unused_invitations(benchmark: Benchmark) -> QuerySet[Invitation]:
    """Those whose links still work, oldest first."""
    return _valid().filter(benchmark=benchmark).order_by("pk")


def revoke_link(benchmark: Benchmark, link: str) -> None:
    """Make an unused link stop working. It may be given whole, or only its secret."""
    secret = link.strip().rstrip("/").rpartition("/")[2]
    deleted, _ = unused_invitations(benchmark).filter(fingerprint=fingerprint(secret)).delete()
    if not deleted:
        raise InputError(f"That is no unused link of {benchmark}. If it has been used, remove the member.")


def _administered() -> bool:
    """Someone with an invitation from the command line may come before the first administrator."""
    return User.objects.filter(is_superuser=True).exists()


def first_account_path() -> str | None:
    """A new link for the first account, if there is none yet. Earlier links stop working."""
    Invitation.objects.filter(benchmark=None).delete()
    return None if _administered() else invitation_path(None)


def find_invitation(secret: str) -> Invitation:
    """The one with that secret, if its link still works."""
    invitation = _valid().filter(fingerprint=fingerprint(secret)).first()
    if not invitation or (not invitation.benchmark and _administered()):
        raise Http404(_SPENT)
    return invitation


def accept(invitation: Invitation, user: User) -> None:
    """Call this in a transaction. Of two requests with the same link, only one deletes its row."""
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise Http404(_SPENT)
    if not invitation.benchmark:
        user.is_superuser = True
    is_new_account = not user.pk
    user.is_guest = (user.is_guest or is_new_account) and is_guest_role(invitation.role)
    user.save()
    if invitation.benchmark:
        held = invitation.benchmark.memberships.filter(user=user).values_list("role", flat=True)
        role = highest_role([invitation.role, *held])
        Membership.objects.update_or_create(benchmark=invitation.benchmark, user=user, defaults={"role": role})
