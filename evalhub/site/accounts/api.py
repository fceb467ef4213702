"""The endpoints for a benchmark's members and invitations. All are for its owners."""

from django.http import HttpRequest
from ninja import Field, Router, Schema

from evalhub.accounts.models import Role
from evalhub.benchmarks.access import access_to, signed_in
from evalhub.benchmarks.invitations import invitation_path, revoke_link
from evalhub.benchmarks.members import set_role
from evalhub.benchmarks.models import Benchmark
from evalhub.common.schemas import Text

router = Router(tags=["members"])


class RoleIn(Schema):
    """For an invitation, or for an account that exists."""

    role: Role = Field(description="The account gets this role in the benchmark.")


class LinkIn(Schema):
    """An invitation that has not been used."""

    link: Text = Field(description="Give the link as it was returned.")


def _roles(benchmark: Benchmark) -> dict[str, str]:
    return dict(benchmark.memberships.values_list("user__username", "role"))


@router.get("/benchmarks/{name}/members", response=dict[str, str])
def list_members(request: HttpRequest, name: str) -> dict[str, str]:
    """Each account's role, by its name."""
    return _roles(access_to(request.user, name, "owner", "any").benchmark)


@router.post("/benchmarks/{name}/invitations")
def create_invitation(request: HttpRequest, name: str, body: RoleIn) -> dict[str, str]:
    """A link that works once, within seven days."""
    benchmark = access_to(request.user, name, "owner", "any").benchmark
    path = invitation_path(benchmark, body.role, inviter=signed_in(request))
    return {"link": request.build_absolute_uri(path)}


@router.post("/benchmarks/{name}/invitations/revoke")
def revoke_invitation(request: HttpRequest, name: str, body: LinkIn) -> dict[str, bool]:
    """Make an unused link stop working."""
    revoke_link(access_to(request.user, name, "owner", "any").benchmark, body.link)
    return {"revoked": True}


@router.put("/benchmarks/{name}/members/{username}", response=dict[str, str])
def put_member(request: HttpRequest, name: str, username: str, body: RoleIn) -> dict[str, str]:
    """Give an account a role, in place of any that it has. Returns all the roles."""
    benchmark = access_to(request.user, name, "owner", "any").benchmark
    set_role(benchmark, username, body.role)
    return _roles(benchmark)


@router.delete("/benchmarks/{name}/members/{username}", response=dict[str, str])
def delete_member(request: HttpRequest, name: str, username: str) -> dict[str, str]:
    """Take an account's role away. The last owner cannot go. Returns the roles that are left."""
    benchmark = access_to(request.user, name, "owner", "any").benchmark
    set_role(benchmark, username, None)
    return _roles(benchmark)
