from django.db import transaction

from evalhub.accounts.models import Membership, Role, User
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
    if role in (Role.MEMBER, Role.OWNER):
        User.objects.filter(pk=user.pk).update(is_guest=False)
    if role:
        Membership.objects.update_or_create(benchmark=benchmark, user=user, defaults={"role": role})
    else:
        benchmark.memberships.filter(user=user).delete()
