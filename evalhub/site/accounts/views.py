from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from evalhub.accounts.models import Role
from evalhub.accounts.tokens import create_token
from evalhub.benchmarks.access import Access, benchmark_page, signed_in
from evalhub.benchmarks.invitations import accept, find_invitation, invitation_path, unused_invitations
from evalhub.benchmarks.members import set_role
from evalhub.common.pages import errors_as_messages, errors_on, is_local, posted
from evalhub.site.accounts.forms import AccountForm, MemberForm, TokenForm


def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    form = None if request.user.is_authenticated else AccountForm(posted(request))
    if request.method == "POST" and (form is None or form.is_valid()):
        user = signed_in(request) if form is None else form.save(commit=False)
        with transaction.atomic():
            accept(invitation, user)
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect((invitation.role != Role.RATER and invitation.benchmark) or "home")
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user, form, secret = signed_in(request), TokenForm(posted(request)), None
    if form.is_valid():
        secret, form = create_token(user, form.cleaned_data["name"]), TokenForm()
    return render(request, "accounts/account.html", {"form": form, "secret": secret, "tokens": user.tokens.all()})


@require_POST
@login_required
def revoke_token(request: HttpRequest, token: int) -> HttpResponse:
    if signed_in(request).tokens.filter(pk=token).delete()[0]:
        messages.success(request, "The token no longer works.")
    return redirect("account")


@benchmark_page("owner", "any")
def members(request: HttpRequest, access: Access) -> HttpResponse:
    form, link = MemberForm(posted(request)), None
    if form.is_valid():
        username, role = form.cleaned_data["username"], form.cleaned_data["role"]
        if username:
            with errors_on(form):
                set_role(access.benchmark, username, role)
                return redirect("members", access.benchmark.name)
        else:
            link = request.build_absolute_uri(invitation_path(access.benchmark, role, signed_in(request)))
    memberships = access.benchmark.memberships.select_related("user").order_by("user__username")
    context = {"access": access, "form": form, "link": link, "memberships": memberships}
    context |= {"invitations": unused_invitations(access.benchmark), "local": is_local(request)}
    return render(request, "accounts/members.html", context)


@require_POST
@benchmark_page("owner", "any")
def remove_member(request: HttpRequest, access: Access, username: str) -> HttpResponse:
    with errors_as_messages(request):
        set_role(access.benchmark, username, None)
        if username == request.user.get_username():
            return redirect("home")
    return redirect("members", access.benchmark.name)


@require_POST
@benchmark_page("owner", "any")
def revoke_invitation(request: HttpRequest, access: Access, invitation: int) -> HttpResponse:
    if unused_invitations(access.benchmark).filter(pk=invitation).delete()[0]:
        messages.success(request, "The link no longer works.")
    return redirect("members", access.benchmark.name)
