"""Two example projects, each with learned scores to edit and a run that evaluates them."""

from knowledge.demo import breast_cancer, sonography
from knowledge.engine.learning.learner import learn
from knowledge.engine.learning.settings import Settings
from knowledge.engine.ontology import Ontology
from knowledge.services.cases import load_cases
from knowledge.services.imports import import_cases
from knowledge.services.learning.runs import start_learning
from knowledge.services.ontology import apply_ontology
from knowledge.services.scores.drafts import adopt
from scoreweb.accounts.models import User
from scoreweb.demo import Demo
from scoreweb.projects.models import Project


def _cancer(project: Project, owner: User) -> None:
    _fill(project, owner, "Fine-needle aspirates", breast_cancer.table(), Ontology(), folds=10)


def _scans(project: Project, owner: User) -> None:
    # Five folds, so that the results are soon there.
    _fill(project, owner, "Synthetic scans", sonography.table(), sonography.ontology(), folds=5)


def _fill(
    project: Project, owner: User, name: str, table: str, ontology: Ontology, folds: int
) -> None:
    apply_ontology(project, owner, ontology)
    file_name = f"{name.lower().replace(' ', '-')}.csv"
    version = import_cases(project, owner, name, file_name, table.encode(), ["diagnoses"])
    settings, title = Settings(), f"Scores from {name.lower()}"
    scores = learn(load_cases(version), settings).rule_base
    adopt(project, owner, title, scores, case_base_version=version, learned_with=settings)
    # Cross-validation is left to the worker, so that the site opens at once.
    start_learning(project, owner, version, settings, folds=folds)


BREAST_CANCER = Demo(breast_cancer.NAME, breast_cancer.DESCRIPTION, _cancer)
SONOGRAPHY = Demo(sonography.NAME, sonography.DESCRIPTION, _scans)
