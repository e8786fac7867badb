from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """An administrator (`is_superuser`) manages accounts, and has no say in others' projects."""

    first_name = None  # type: ignore[assignment]
    last_name = None  # type: ignore[assignment]
    name = models.CharField("full name", max_length=150, blank=True)

    def __str__(self) -> str:
        return self.name or self.username
