"""Importing this package registers the app's tasks."""

from verification.tasks import systems as systems
