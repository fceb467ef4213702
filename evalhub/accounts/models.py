"""Accounts, memberships, API tokens, invitations, and what is remembered for an account."""

import hashlib

from django.contrib.auth.models import AbstractUser
from django.db import models


def fingerprint(secret: str) -> str:
    """Secrets are stored hashed. They are long and random, so a fast hash will do."""
    return hashlib.sha256(secret.encode()).hexdigest()


class User(AbstractUser):
    """An account. A superuser is one of the server's administrators."""

    # It came as a submitter or a rater, and has never been more.
    is_guest = models.BooleanField(default=False)


class Role(models.TextChoices):
    """What an account is to one benchmark."""

    MEMBER = "member"
    SUBMITTER = "submitter"
    RATER = "rater"
    OWNER = "owner"


class Membership(models.Model):
    """An account's one role in a benchmark."""

    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "user"], name="one_role_per_benchmark")]


class Token(models.Model):
    """An API token. Its secret is shown once, and only the fingerprint is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    fingerprint = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)


class Invitation(models.Model):
    """A link that works once. With no benchmark, it creates the instance's first account."""

    fingerprint = models.CharField(max_length=64, unique=True)
    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, null=True)
    role = models.CharField(max_length=20, choices=Role, blank=True)
    # Null where a command or the server made it.
    inviter = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires = models.DateTimeField()


class RememberedMapping(models.Model):
    """The roles that an account last gave the columns of a file, for the preview of its next one of that shape."""

    user = models.ForeignKey(User, models.CASCADE, related_name="remembered_mappings")
    # The kind of upload, such as "ratings".
    kind = models.CharField(max_length=20)
    # A digest of the columns' names.
    shape = models.CharField(max_length=64)
    # JSON, kept as text because PostgreSQL's own type refuses some characters that a column's name may have.
    choices = models.TextField()
    used = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "kind", "shape"], name="one_mapping_per_shape")]
