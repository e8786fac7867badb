"""Two example projects, each with a finished learning run and the scores adopted from it."""

from knowledge.demo import breast_cancer, sonography
from knowledge.engine.ontology import Ontology
from knowledge.services.imports import import_cases
from knowledge.services.learning.runs import adopt_result, start_learning
from knowledge.services.ontology import apply_ontology
from scoreweb.accounts.models import User
from scoreweb.demo import Demo
from scoreweb.jobs.runner import run_queued
from scoreweb.projects.models import Project


def _cancer(project: Project, owner: User) -> None:
    _fill(project, owner, "Fine-needle aspirates", breast_cancer.table(), Ontology(), folds=10)


def _scans(project: Project, owner: User) -> None:
    # Five folds, so that the first start is quick.
    _fill(project, owner, "Synthetic scans", sonography.table(), sonography.ontology(), folds=5)


def _fill(
    project: Project, owner: User, name: str, table: str, ontology: Ontology, folds: int
) -> None:
    apply_ontology(project, owner, ontology)
    file_name = f"{name.lower().replace(' ', '-')}.csv"
    version = import_cases(project, owner, name, file_name, table.encode(), ["diagnoses"])
    learning = start_learning(project, owner, version, folds=folds)
    run_queued(project)
    adopt_result(learning.results.get(position=0), owner, f"Scores from {name.lower()}")


BREAST_CANCER = Demo(breast_cancer.NAME, breast_cancer.DESCRIPTION, _cancer)
SONOGRAPHY = Demo(sonography.NAME, sonography.DESCRIPTION, _scans)
