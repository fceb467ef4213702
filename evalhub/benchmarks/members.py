from django.db import transaction

from evalhub.accounts.models import Invitation, Membership, Role, User
from evalhub.benchmarks.models import Benchmark
from metrics.errors import InputError


def find_user(username: str) -> User:
    if not (user := User.objects.filter(username=username).first()):
        raise InputError(f"There is no account {username!r}. An invitation link creates one.")
    return user


@transaction.atomic
def set_role(benchmark: Benchmark, username: str, role: str | None) -> None:
    """None removes the member."""
    user = find_user(username)
    owners = list(benchmark.memberships.select_for_update().filter(role=Role.OWNER).values_list("user", flat=True))
    if owners == [user.pk] and role != Role.OWNER:
        raise InputError(f"{username} is the only owner. Make someone else an owner first.")
    if role != Role.OWNER and not user.is_superuser:
        # Their links must not come back to life if they become an owner again.
        Invitation.objects.filter(benchmark=benchmark, inviter=user).delete()
    if role in (Role.MEMBER, Role.OWNER):
        User.objects.filter(pk=user.pk).update(is_guest=False)
    if role:
        Membership.objects.update_or_create(benchmark=benchmark, user=user, defaults={"role": role})
    else:
        benchmark.memberships.filter(user=user).delete()
