import secrets

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.urls import reverse
from django.utils import timezone


def new_key() -> str:
    """A stable id for use inside files and JSON. Unlike a primary key, it survives an export."""
    return secrets.token_hex(8)


def new_secret() -> str:
    return secrets.token_hex(32)


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    REVIEWER = 1, "reviewer"
    ENGINEER = 2, "engineer"
    OWNER = 3, "owner"


class Project(models.Model):
    # With the key, whoever holds an archive could try patient ids against its pseudonyms.
    SECRET_FIELDS = ("pseudonym_key",)

    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=5000)
    created_at = models.DateTimeField(default=timezone.now)
    pseudonym_key = models.CharField(max_length=64, default=new_secret, editable=False)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("projects:overview", args=[self.pk])


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user}, {self.get_role_display()}"


class Invitation(models.Model):
    """A link that lets one person join. Only its digest is kept, and using it deletes the row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    invitee = models.CharField(max_length=150)
    role = models.PositiveSmallIntegerField(choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    page = models.CharField(max_length=300, blank=True)  # where the new member lands
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.invitee


class Event(models.Model):
    """One line of a project's history: who did what to which thing, and what it was before."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="events")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    area = models.CharField(max_length=20)
    action = models.TextField()
    subject_key = models.CharField(max_length=40, blank=True)
    before = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    after = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["project", "subject_key"])]

    def __str__(self) -> str:
        return f"{self.user or 'ScoreWeb'} {self.action}"

    def changes(self) -> list[tuple[str, str, str]]:
        """Each property that differs, with its old and its new value."""
        before, after = self.before or {}, self.after or {}
        rows = [(key, as_text(before.get(key)), as_text(after.get(key))) for key in before | after]
        return [(name, old, new) for name, old, new in rows if old != new]


def as_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
