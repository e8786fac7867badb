import json

import pytest

from scoreweb.archives.projects import import_project
from tests.crawling import crawl
from tests.stored.facts import FOLDER, facts


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_project_opens_whole(path, owner, client_of):
    """It was exported from SQLite, so on PostgreSQL this also tests the move."""
    with path.open("rb") as archive:
        project = import_project(archive, owner)
    assert facts(project) == json.loads(path.with_suffix(".json").read_text())
    pages = crawl(client_of(owner), project.get_absolute_url())
    assert [url for url, answer in pages if answer.status_code >= 400] == []
