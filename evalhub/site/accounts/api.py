from django.http import HttpRequest
from ninja import Router, Schema

from evalhub.accounts.models import Role
from evalhub.benchmarks.access import access_to, signed_in
from evalhub.benchmarks.invitations import invitation_path, revoke_link
from evalhub.benchmarks.members import set_role
from evalhub.benchmarks.models import Benchmark
from evalhub.common.schemas import Text

router = Router(tags=["members"])


class RoleIn(Schema):
    role: Role


class LinkIn(Schema):
    link: Text


def _roles(benchmark: Benchmark) -> dict[str, str]:
    return dict(benchmark.memberships.values_list("user__username", "role"))


@router.get("/benchmarks/{name}/members", response=dict[str, str])
def list_members(request: HttpRequest, name: str) -> dict[str, str]:
    return _roles(access_to(request.user, name, "owner", "any").benchmark)


@router.post("/benchmarks/{name}/invitations")
def create_invitation(request: HttpRequest, name: str, body: RoleIn) -> dict[str, str]:
    """A link that works once, within seven days."""
    path = invitation_path(access_to(request.user, name, "owner", "any").benchmark, body.role, signed_in(request))
    return {"link": request.build_absolute_uri(path)}


@router.post("/benchmarks/{name}/invitations/revoke")
def revoke_invitation(request: HttpRequest, name: str, body: LinkIn) -> dict[str, bool]:
    revoke_link(access_to(request.user, name, "owner", "any").benchmark, body.link)
    return {"revoked": True}


@router.put("/benchmarks/{name}/members/{username}", response=dict[str, str])
def put_member(request: HttpRequest, name: str, username: str, body: RoleIn) -> dict[str, str]:
    benchmark = access_to(request.user, name, "owner", "any").benchmark
    set_role(benchmark, username, body.role)
    return _roles(benchmark)


@router.delete("/benchmarks/{name}/members/{username}", response=dict[str, str])
def delete_member(request: HttpRequest, name: str, username: str) -> dict[str, str]:
    benchmark = access_to(request.user, name, "owner", "any").benchmark
    set_role(benchmark, username, None)
    return _roles(benchmark)
