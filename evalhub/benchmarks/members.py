"""Giving accounts their roles in a benchmark."""

from django.db import transaction

from evalhub.accounts.models import Invitation, Membership, Role, User
from evalhub.benchmarks.access import is_guest_role, is_owner_role, owner_memberships
from evalhub.benchmarks.models import Benchmark
from metrics.errors import InputError


def find_user(username: str) -> User:
    """The account of that name, or a refusal that says how to make one."""
    user = User.objects.filter(username=username).first()
    if not user:
        raise InputError(f"There is no account {username!r}. An invitation link creates one.")
    return user


def add_first_owner(benchmark: Benchmark, owner: User | None) -> None:
    """For a new benchmark. One that a command makes may have no owner."""
    if owner:
        Membership.objects.create(benchmark=benchmark, user=owner, role=Role.OWNER)


@transaction.atomic
def set_role(benchmark: Benchmark, username: str, role: str | None) -> None:
    """None removes the member."""
    user = find_user(username)
    owners = list(owner_memberships(benchmark).select_for_update().values_list("user", flat=True))
    if owners == [user.pk] and not is_owner_role(role):
        raise InputError(f"{username} is the only owner. Make someone else an owner first.")
    if not is_owner_role(role) and not user.is_superuser:
        # Their links must not come back to life if they become an owner again.
        Invitation.objects.filter(benchmark=benchmark, inviter=user).delete()
    if role and not is_guest_role(role):
        User.objects.filter(pk=user.pk).update(is_guest=False)
    if role:
        Membership.objects.update_or_create(benchmark=benchmark, user=user, defaults={"role": role})
    else:
        benchmark.memberships.filter(user=user).delete()
