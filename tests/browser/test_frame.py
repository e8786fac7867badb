import time

from playwright.sync_api import expect

from scoreweb.errors import InputError
from scoreweb.jobs.services import start, task


@task("tests.until_cancelled")
def until_cancelled(attempt):
    if attempt.job.attempt > 1:
        raise InputError("The <b>second</b> attempt is refused.")
    for _ in range(3000):
        time.sleep(0.02)
        attempt.progress(0.4, "Counting")


def test_a_new_user_creates_a_project(page_of, owner):
    page = page_of(owner)
    page.goto("/")
    page.get_by_role("link", name="Create the first project").click()
    page.get_by_label("Name").fill("Chest <b>pain</b>")
    page.get_by_role("button", name="Create project").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Chest <b>pain</b>")


def test_a_job_shows_progress_is_cancelled_and_says_why_it_failed(page_of, owner, project):
    page = page_of(owner)
    page.goto(start(project, owner, "tests.until_cancelled", "Long work").get_absolute_url())
    expect(page.get_by_text("40% · Counting")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Long work: cancelled.")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("The <b>second</b> attempt is refused.")).to_be_visible()
