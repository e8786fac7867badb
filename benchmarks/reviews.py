"""How long the review page takes to open in Chromium, with a large tree or a long PDF."""

import os
import random
import time
from contextlib import contextmanager
from itertools import product

from playwright.sync_api import sync_playwright

from benchmarks.harness import client_of, parser, print_table, scratch_project, timed
from tests.installation import Installation
from tests.programs import find_program

# The tree is drawn, and so is the start of the guideline, with its selectable words.
SHOWN = """() => document.querySelector("[data-review][data-ready] .guideline [data-passage]")
    && (document.querySelector(".guideline-sheet img")?.complete ?? true)"""


def noisy_table(variables: int) -> str:
    """Random outputs, so that the C4.5 tree has about a node a row."""
    rng = random.Random(0)
    rows = product("abcd", repeat=variables - 1)
    lines = [",".join([*row, last, rng.choice("pqr")]) for row in rows for last in "ab"]
    return "\n".join([",".join([*(f"v{n}" for n in range(variables)), "advice"]), *lines])


def long_pdf(pages: int) -> bytes:
    from tests.verification.documents import pdf

    rng = random.Random(0)
    words = "patients should take the dose twice a day with food unless renal function is low"

    def paragraph() -> str:
        return "\n".join(" ".join(rng.choices(words.split(), k=15)) for _ in range(4)) + "."

    return pdf(*([f"# Part {n}", *(paragraph() for _ in range(9))] for n in range(pages)))


@contextmanager
def site():
    from django.conf import settings

    with Installation(settings.HOME) as installation:
        address = installation.serve().url.rstrip("/")
        time.sleep(3)  # the worker is still starting
        yield address


def measure(browser, address, session, review):
    """Seconds to open, with nothing of this review cached, and to save a verdict."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, bypass_csp=True)
    context.add_cookies([{"name": session.key, "value": session.value, "url": address}])
    page = context.new_page()

    def open_page():
        page.goto(address + review.get_absolute_url(), wait_until="commit")
        page.wait_for_function(SHOWN)

    def judge():
        page.keyboard.press("2")
        page.wait_for_selector('[data-verdict="deviates"][aria-pressed="true"]')

    opening = timed(open_page).seconds
    page.keyboard.press("n")
    page.wait_for_selector("[data-verdict]")
    judging = timed(judge).seconds
    context.close()
    return opening, judging


def main() -> None:
    parser(__doc__).parse_args()
    project, owner = scratch_project()
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

    from tests.verification.reviewing import fever_review
    from verification.services.reviews.verdicts import judge

    large, book = noisy_table(7), ("long.pdf", long_pdf(200))
    first = fever_review(project, owner)
    begun = fever_review(project, owner, table=large, guideline=book)
    for part in ("t1.1", "t1.2", "t1.3"):
        judge(begun, owner, part, "conforms")
    reviews = {
        fever_review(project, owner): "a short text",
        fever_review(project, owner, table=large): "a short text",
        fever_review(project, owner, guideline=book): "a 200-page PDF",
        begun: "a 200-page PDF, with three quarters of the tree judged",
    }
    session = client_of(owner).cookies["sessionid"]
    with site() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_program("chromium"))
        measure(browser, address, session, first)  # the site's first request loads its code
        times = [measure(browser, address, session, review) for review in reviews]
    print_table(
        ["Nodes", "Guideline", "Opens in", "Against the smallest", "A verdict is saved in"],
        (
            [
                f"{review.view.lines:,}",
                name,
                f"{opening:.2f} s",
                f"{opening / times[0][0]:.1f}×",
                f"{judging:.2f} s",
            ]
            for (review, name), (opening, judging) in zip(reviews.items(), times, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
