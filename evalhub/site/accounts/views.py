"""The pages for joining, for one's own account, and for a benchmark's members."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from evalhub.accounts.tokens import create_token
from evalhub.benchmarks.access import Access, benchmark_page, role_sees_benchmark, signed_in
from evalhub.benchmarks.invitations import accept, find_invitation, invitation_path, unused_invitations
from evalhub.benchmarks.members import set_role
from evalhub.common.pages import errors_as_messages, errors_on, is_local, posted
from evalhub.site.accounts.forms import AccountForm, MemberForm, TokenForm


def join(request: HttpRequest, secret: str) -> HttpResponse:
    """An invitation's link. Whoever is not signed in makes an account here."""
    invitation = find_invitation(secret)
    form = None if request.user.is_authenticated else AccountForm(posted(request))
    if request.method == "POST" and (form is None or form.is_valid()):
        user = signed_in(request) if form is None else form.save(commit=False)
        with transaction.atomic():
            accept(invitation, user)
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        if invitation.benchmark and role_sees_benchmark(invitation.role):
            return redirect(invitation.benchmark)
        return redirect("home")
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    """The account's API tokens. A new token's secret is shown only once."""
    user = signed_in(request)
    form = TokenForm(posted(request))
    secret = None
    if form.is_valid():
        secret = create_token(user, form.cleaned_data["name"])
        form = TokenForm()
    return render(request, "accounts/account.html", {"form": form, "secret": secret, "tokens": user.tokens.all()})


@require_POST
@login_required
def revoke_token(request: HttpRequest, token: int) -> HttpResponse:
    """The button beside a token."""
    deleted, _ = signed_in(request).tokens.filter(pk=token).delete()
    if deleted:
        messages.success(request, "The token no longer works.")
    return redirect("account")


@benchmark_page("owner", "any")
def members(request: HttpRequest, access: Access) -> HttpResponse:
    """The list of members, with a form that gives an account a role or else makes an invitation link."""
    form = MemberForm(posted(request))
    link = None
    if form.is_valid():
        username = form.cleaned_data["username"]
        role = form.cleaned_data["role"]
        if username:
            with errors_on(form):
                set_role(access.benchmark, username, role)
                return redirect("members", access.benchmark.name)
        else:
            link = request.build_absolute_uri(invitation_path(access.benchmark, role, signed_in(request)))
    memberships = access.benchmark.memberships.select_related("user").order_by("user__username")
    context = {
        "access": access,
        "form": form,
        "link": link,
        "memberships": memberships,
        "invitations": unused_invitations(access.benchmark),
        "local": is_local(request),
    }
    return render(request, "accounts/members.html", context)


@require_POST
@benchmark_page("owner", "any")
def remove_member(request: HttpRequest, access: Access, username: str) -> HttpResponse:
    """The button beside a member. Owners who remove themselves can no longer see the list."""
    with errors_as_messages(request):
        set_role(access.benchmark, username, None)
        if username == request.user.get_username():
            return redirect("home")
    return redirect("members", access.benchmark.name)


@require_POST
@benchmark_page("owner", "any")
def revoke_invitation(request: HttpRequest, access: Access, invitation: int) -> HttpResponse:
    """The button beside an unused link."""
    deleted, _ = unused_invitations(access.benchmark).filter(pk=invitation).delete()
    if deleted:
        messages.success(request, "The link no longer works.")
    return redirect("members", access.benchmark.name)
