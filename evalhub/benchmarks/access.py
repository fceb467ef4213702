"""Who may see and change what. Every page and endpoint gets its benchmark from `access_to`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Literal

import numpy as np
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from evalhub.accounts.models import Membership, Role, User
from evalhub.benchmarks.inspections import inspections_of
from evalhub.benchmarks.models import Benchmark, Inspection, System
from evalhub.common.extensions import implementations
from evalhub.common.wording import listed
from metrics.arrays import Flags
from metrics.errors import InputError

Viewer = User | AnonymousUser
Need = Literal["viewer", "submitter", "member", "owner"]
# The kind of benchmark that a page, endpoint or command serves, or "any".
KindName = str
View = Callable[..., HttpResponseBase]
_ADMITTED = {
    "submitter": (Role.SUBMITTER, Role.MEMBER, Role.OWNER),
    "member": (Role.MEMBER, Role.OWNER),
    "owner": (Role.OWNER,),
}

# From the fewest rights to the most.
_RISING_RIGHTS: list[str] = [Role.RATER, Role.SUBMITTER, Role.MEMBER, Role.OWNER]


class Blinding(ABC):
    """An extension that needs raters to be blind."""

    @abstractmethod
    def is_blind(self, benchmark: Benchmark) -> bool:
        """Whether outsiders must not learn, for now, which system wrote which output."""


@dataclass(frozen=True)
class Access:
    """What one viewer may see and do in one benchmark. By default, that is everything."""

    benchmark: Benchmark
    is_member: bool = True
    is_owner: bool = True
    # Also covers what gives references away: per-item scores against them, and the items' other fields.
    sees_references: bool = True
    # Which system wrote which text, and every per-item score.
    sees_outputs: bool = True
    # Every score that the private items have a part in.
    sees_private: bool = True
    # Set where the viewer uploads under a shared task's rules.
    submitter: User | None = None
    # None for the operator, who runs commands.
    viewer: Viewer | None = None
    _inspections: dict[int, Inspection] = field(default_factory=dict, init=False, repr=False, compare=False)

    def has_role(self, need: Need) -> bool:
        """Whether the viewer has that role, or a higher one."""
        held = {"viewer": True, "submitter": self.may_upload, "member": self.is_member, "owner": self.is_owner}
        return held[need]

    def require(self, need: Need, refusal: str) -> None:
        """For an action that takes a higher role than its page or endpoint does."""
        if not self.has_role(need):
            raise PermissionDenied(refusal)

    @property
    def sees_rater_ids(self) -> bool:
        """The others see pseudonyms."""
        return self.is_owner

    def require_rater_ids(self) -> None:
        """For an export that is asked to hold them."""
        if not self.sees_rater_ids:
            raise PermissionDenied("Only this benchmark's owners may see the raters' ids.")

    @property
    def sees_jobs(self) -> bool:
        """Their steps, logs and errors can name other teams' systems and quote references."""
        return self.is_member

    @property
    def sees_suspicions(self) -> bool:
        """Warnings of misalignment tell how texts fit the references."""
        return self.is_member

    @property
    def sees_upload_notes(self) -> bool:
        """The names and sizes of a benchmark's files may point to a public copy of its hidden part."""
        return self.is_member

    @property
    def sees_hidden_edges(self) -> bool:
        """A graph benchmark's test edges, and the drawings of systems that hold most of them."""
        return self.is_owner

    @property
    def sees_withdrawn(self) -> bool:
        """Systems that have been taken out of the reports."""
        return self.is_member

    @property
    def may_select_items(self) -> bool:
        """Fields can give references away, and a narrow selection shows single items' scores."""
        return self.sees_references and self.sees_outputs

    @property
    def may_upload(self) -> bool:
        """Members and submitters may, though `upload_refusal` can still stop a submitter."""
        return self.is_member or bool(self.submitter)

    @cached_property
    def submissions_left(self) -> int | None:
        """None where the viewer has no quota."""
        return self.benchmark.submissions_left(self.submitter.pk) if self.submitter else None

    @property
    def upload_refusal(self) -> str:
        """Why a submitter cannot upload now."""
        if not self.submitter:
            return ""
        if self.benchmark.closure:
            return self.benchmark.closure
        return "You have no submissions left." if self.submissions_left == 0 else ""

    def sees_submitter_of(self, system: System) -> bool:
        """Teams do not learn which system is which rival's."""
        return self.is_member or (self.submitter is not None and system.submitter_id == self.submitter.pk)

    def description_of(self, system: System) -> str:
        """A team describes its system for the organisers, and not for its rivals."""
        return system.description if not system.submitter_id or self.sees_submitter_of(system) else ""

    def sees_outputs_of(self, system: System) -> bool:
        """Whether any may be shown. `hidden_items` tells which of them may not."""
        if not self.sees_outputs:
            return False
        if self.sees_references:
            return True
        # What differs from the references in such a system is seldom more than a corrected typo.
        return not (system.is_reference or self._inspection(system).reveals_nearly_all)

    def hidden_items(self, system: System) -> Flags:
        """For each item, whether the system's outputs and their scores are withheld."""
        item_count = self.benchmark.item_count
        if not self.sees_outputs_of(system):
            return np.ones(item_count, bool)
        if self.sees_references:
            return np.zeros(item_count, bool)
        return self._inspection(system).revealing_items(item_count)

    def _inspection(self, system: System) -> Inspection:
        if system.pk not in self._inspections:
            systems = list({system, *self.benchmark.systems.filter(withdrawn=False)})
            self._inspections.update({each.system_id: each for each in inspections_of(self.benchmark, systems)})
        return self._inspections[system.pk]

    def sees_item_scores(self, *, from_references: bool) -> bool:
        """Whether a column's per-item scores may be shown. Some columns' would give references away."""
        return self.sees_outputs and (self.sees_references or not from_references)


def visible_benchmarks(viewer: Viewer) -> QuerySet[Benchmark]:
    """The public ones, and those that the viewer has joined as more than a rater."""
    if viewer.is_superuser:
        return Benchmark.objects.all()
    joined = Membership.objects.filter(user__in=[viewer.pk]).exclude(role=Role.RATER).values("benchmark")
    return Benchmark.objects.filter(Q(public=True) | Q(pk__in=joined))


def access_to(viewer: Viewer, name: str, need: Need = "viewer", kind: KindName = "text") -> Access:
    """A private benchmark looks to an outsider just like one that does not exist."""
    benchmark = visible_benchmarks(viewer).filter(name=name).first()
    if not benchmark:
        raise Http404("There is no such benchmark, or it is private.")
    roles = Membership.objects.filter(benchmark=benchmark, user__in=[viewer.pk]).values_list("role", flat=True)
    role = Role.OWNER if viewer.is_superuser else roles.first()
    if need != "viewer" and role not in _ADMITTED[need]:
        raise PermissionDenied(f"Only this benchmark's {need}s may do that.")
    if problem := _wrong_kind(benchmark, kind):
        raise Http404(problem)
    if role in _ADMITTED["member"]:
        return Access(benchmark, is_owner=role == Role.OWNER, viewer=viewer)
    blind = any(extension.is_blind(benchmark) for extension in implementations(Blinding))
    # Where references are being rated as a system, seeing them would tell a rater which output they are.
    hidden = benchmark.hide_references or (blind and benchmark.systems.filter(is_reference=True).exists())
    submitter = viewer if isinstance(viewer, User) and role == Role.SUBMITTER else None
    competing = benchmark.is_shared_task
    return Access(
        benchmark,
        is_member=False,
        is_owner=False,
        sees_references=not (hidden or competing),
        sees_outputs=not (blind or competing),
        sees_private=benchmark.revealed or not benchmark.private_items,
        submitter=submitter,
        viewer=viewer,
    )


def _wrong_kind(benchmark: Benchmark, kind: KindName) -> str:
    if kind in (benchmark.kind, "any"):
        return ""
    return f"This is for {kind} benchmarks, and {benchmark.name} is a {benchmark.kind} benchmark."


def operator_access(name: str, kind: KindName = "text") -> Access:
    """For commands: whoever runs one can read the database anyway."""
    benchmark = Benchmark.objects.filter(name=name).first()
    if not benchmark:
        names = list(Benchmark.objects.values_list("name", flat=True))
        hint = f"The benchmarks are {listed(names)}." if names else "Create it with `evalhub add benchmark`."
        raise InputError(f"There is no benchmark {name!r}. {hint}")
    if problem := _wrong_kind(benchmark, kind):
        raise InputError(problem)
    return Access(benchmark)


def signed_in(request: HttpRequest) -> User:
    """The request's account. An anonymous request is refused."""
    if not isinstance(request.user, User):
        raise PermissionDenied("This needs an account's token.")
    return request.user


def administrator(request: HttpRequest) -> None:
    """Refuse anyone but the server's administrators."""
    if not request.user.is_superuser:
        raise PermissionDenied("Only the server's administrators may do that.")


def may_create(viewer: Viewer) -> bool:
    """Guests who were invited only to submit or rate get no benchmarks, and so no models, of their own."""
    return viewer.is_superuser or (isinstance(viewer, User) and not viewer.is_guest)


def creator(request: HttpRequest) -> User:
    """The request's account, which must be one that may create benchmarks."""
    user = signed_in(request)
    if not may_create(user):
        raise PermissionDenied("An account that was invited to submit or rate cannot create benchmarks.")
    return user


def references_are_secret(benchmark: Benchmark) -> bool:
    """Whether outsiders may not read them, even while no campaign is open."""
    return benchmark.hide_references or benchmark.is_shared_task


def outputs_are_public(benchmark: Benchmark) -> bool:
    """Whether anyone may read them while no campaign is open."""
    return benchmark.public and not benchmark.is_shared_task


def hidden_benchmarks(viewer: Viewer) -> QuerySet[Benchmark]:
    """A suite that has one of them is hidden too."""
    return Benchmark.objects.exclude(pk__in=visible_benchmarks(viewer))


def may_change_suite(viewer: Viewer | None, owner_id: int | None) -> bool:
    """A viewer of None is the operator."""
    if viewer is None or viewer.is_superuser:
        return True
    return viewer.is_authenticated and viewer.pk == owner_id


def require_suite_owner(viewer: Viewer, owner_id: int | None) -> None:
    """For renaming or deleting a suite."""
    if not may_change_suite(viewer, owner_id):
        raise PermissionDenied("Only the suite's owner may do that.")


def highest_role(roles: Iterable[str]) -> str:
    """The one with the most rights. An invitation never lowers a role."""
    return max(roles, key=_RISING_RIGHTS.index)


def is_guest_role(role: str) -> bool:
    """Whether an account that has only ever had such roles is a guest. See `may_create`."""
    return role in (Role.SUBMITTER, Role.RATER)


def is_owner_role(role: str | None) -> bool:
    """Whether it lets its holder change settings and invite others."""
    return role == Role.OWNER


def role_sees_benchmark(role: str) -> bool:
    """A rater gets only the open campaigns, which the home page lists."""
    return role != Role.RATER


def owner_memberships(benchmark: Benchmark) -> QuerySet[Membership]:
    """Administrators have an owner's rights too, but are not among these."""
    return benchmark.memberships.filter(role=Role.OWNER)


def benchmarks_to_rate(viewer: Viewer) -> QuerySet[Benchmark]:
    """Those that the viewer has joined as a rater."""
    return Benchmark.objects.filter(memberships__user__in=[viewer.pk], memberships__role=Role.RATER)


def inviter_may_invite() -> Q:
    """A filter on invitations: a link grants only what its maker could still grant. The operator's have no inviter."""
    owns = Membership.objects.filter(benchmark=OuterRef("benchmark"), user=OuterRef("inviter"), role=Role.OWNER)
    has_the_right = Q(inviter__is_superuser=True) | Q(Exists(owns))
    return Q(inviter=None) | (Q(inviter__is_active=True) & has_the_right)


def benchmark_page(need: Need = "viewer", kind: KindName = "text") -> Callable[[View], View]:
    """Give a view the viewer's Access in place of the benchmark's name."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, name: str, **arguments: Any) -> HttpResponseBase:
            try:
                access = access_to(request.user, name, need, kind)
            except (Http404, PermissionDenied):
                if request.user.is_authenticated:
                    raise
                return redirect_to_login(request.get_full_path())
            return view(request, access, **arguments)

        return checked

    return decorate
