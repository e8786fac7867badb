import pytest

from tests.verification.reviewing import fever_review, physician


@pytest.fixture
def ann(project):
    return physician(project, "Reviewer A")


@pytest.fixture
def ben(project):
    return physician(project, "Reviewer B")


@pytest.fixture
def review(project, owner):
    return fever_review(project, owner)


@pytest.fixture
def joint(project, owner):
    return fever_review(project, owner, reviewers=2)
