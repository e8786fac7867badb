"""Chromium against a live site, with jobs running beside it as they would in a worker."""

import os
import threading
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from playwright.sync_api import expect

from scoreweb.jobs.runner import run_queued
from tests.programs import find_program

# Playwright's event loop runs in the tests' thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
expect.set_options(timeout=30_000)


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.needs("chromium"))


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    return {**browser_type_launch_args, "executable_path": find_program("chromium")}


@pytest.fixture
def worker(transactional_db):
    over = threading.Event()

    def work():
        while not over.wait(0.1):
            run_queued()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    over.set()
    thread.join()


@pytest.fixture
def page_of(browser, live_server, worker, client_of):
    """Opens a browser as the given user, or as nobody. `page.goto` takes paths.

    A script error or a breach of the content security policy fails the test.
    """
    contexts, problems = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def open_page(user=None, width=1280, height=800):
        size = {"width": width, "height": height}
        context = browser.new_context(base_url=live_server.url, viewport=size)
        contexts.append(context)
        if user:
            name = settings.SESSION_COOKIE_NAME
            value = client_of(user).cookies[name].value
            context.add_cookies([{"name": name, "value": value, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", note)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
