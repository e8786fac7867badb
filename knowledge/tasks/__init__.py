"""Importing this package registers the app's tasks."""

from knowledge.tasks import cases as cases
from knowledge.tasks import learning as learning
from knowledge.tasks import ontology as ontology
