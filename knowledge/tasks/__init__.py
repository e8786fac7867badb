"""Importing this package registers the app's tasks."""
