"""ScoreWeb works when it is installed, far from this checkout."""

import json
import re
import shutil
import subprocess

import httpx
import pytest

from tests.installation import ROOT
from tests.loop import CASES, TABLE

pytestmark = pytest.mark.needs("uv", "git")


def call(*words, cwd=ROOT):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def from_wheel(folder):
    call("uv", "build", "-q", "--out-dir", folder)  # by way of the source distribution
    return next(folder.glob("*.whl"))


def from_git(folder):
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Copy"]):
        call("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.installs
@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_serve_learn_and_verify_work(source, installation, tmp_path, monkeypatch):
    venv, pins = tmp_path / "venv", tmp_path / "pins.txt"
    pins.write_text(
        call("uv", "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes")
    )
    package = source(tmp_path / "source")
    call("uv", "venv", "-q", "--python", "3.11", venv)
    call("uv", "pip", "install", "-q", "--python", venv, "--constraints", pins, package)
    installation.program = [venv / "bin/scoreweb"]
    del installation.environment["PYTHONPATH"]
    monkeypatch.chdir(tmp_path)

    (tmp_path / "cases.csv").write_bytes(CASES)
    (tmp_path / "table.csv").write_bytes(TABLE)
    learned = installation.run("learn", "cases.csv", "--diagnoses", "diagnosis", "--json")
    assert json.loads(learned.stdout)["scores"][0]["diagnosis"] == "flu"
    assert json.loads(installation.run("verify", "table.csv", "--json").stdout)["vectors"] == 6

    site = installation.serve("--demo")
    with httpx.Client(base_url=site.url, follow_redirects=True, trust_env=False, timeout=60) as web:
        projects = set(re.findall(r'href="(/projects/\d+/)"', web.get(site.link).text))
        assert len(projects) == 3
        for project in projects:
            page = web.get(project).text
            for link in re.findall(r'(?:href|src)="(/[^"]*)"', page):
                assert web.get(link).status_code == 200, link
    installation.kill(site)
    assert "Preparing" not in installation.serve("--demo").printed()
