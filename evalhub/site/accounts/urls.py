"""The addresses of the pages for signing in, accounts and members."""

from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy

from evalhub.accounts.passwords import ResetView
from evalhub.site.accounts import views

urlpatterns = [
    path("login/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("join/<slug:secret>/", views.join, name="join"),
    path("reset/<uidb64>/<token>/", ResetView.as_view(), name="reset"),
    path("account/", views.account, name="account"),
    path(
        "account/password/",
        auth.PasswordChangeView.as_view(template_name="accounts/password.html", success_url=reverse_lazy("account")),
        name="password",
    ),
    path("account/tokens/<int:token>/revoke/", views.revoke_token, name="revoke-token"),
    path("b/<name>/settings/members/", views.members, name="members"),
    path("b/<name>/settings/members/<username>/remove/", views.remove_member, name="remove-member"),
    path("b/<name>/settings/members/invitations/<int:invitation>/", views.revoke_invitation, name="revoke-invitation"),
]
