"""The review page by keyboard, on a tablet, and with every kind of guideline."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.review_page import ReviewPage, serious_findings
from tests.verification.documents import pdf, scan
from tests.verification.reviewing import CHILD_HIGH, REFER, fever_review, standing
from verification.services.guidelines import add_guideline
from verification.services.reviews import open_review


@pytest.fixture
def review(transactional_db, project, owner):
    return fever_review(project, owner)


def beside(review, owner, name, content):
    return open_review(owner, review.view, add_guideline(review.project, owner, "", name, content))


def tab_to(page, control):
    expect(control).to_be_visible()
    for _ in range(40):
        page.keyboard.press("Tab")
        if control.evaluate("(control) => control === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {control}")


def test_a_review_is_signed_by_keyboard_alone(review, page_of, reviewer):
    desk = ReviewPage(page_of(reviewer), review)
    page = desk.page
    desk.press(*"nl1n4u")
    expect(desk.branch.locator("[data-saved]")).to_have_text("Undone")
    # The comment is typed and sent while the verdict before it is still on its way.
    held = []
    page.route("**/verdict/", lambda route: held.append(route), times=1)
    with page.expect_request("**/verdict/"):
        desk.press("2")
    desk.press("c", *"No 12", "Backspace", "Enter")
    held[0].continue_()
    expect(desk.branch.locator(".thread")).to_contain_text(re.compile(r"No 1\b"))
    desk.press("t", "ArrowDown", "3")
    expect(desk.progress).to_contain_text("4 of 4")
    desk.press("g")
    expect(page.get_by_role("document").last).to_be_focused()
    desk.press(*["ArrowDown"] * (int(REFER) + 1))
    expect(desk.selection).to_contain_text("must be referred")
    assert serious_findings(page) == []
    desk.press("o", "n")
    expect(page.locator("#marks")).to_be_focused()
    assert serious_findings(page) == []
    for control, key in (
        (page.get_by_role("link", name="I have read it"), "Enter"),
        (page.get_by_label("I have read the guideline"), "Space"),
        (page.get_by_role("button", name="Finish my review"), "Enter"),
    ):
        tab_to(page, control)
        desk.press(key)
    tab_to(page, page.get_by_label("Your full name"))
    desk.press("A", "Enter")
    expect(page.get_by_text("This review is signed")).to_be_visible()
    assert sorted(standing(review).values()) == ["conforms", "deviates", "silent", "silent"]
    assert [mark.status for mark in review.marks.all()] == ["linked", "out-of-scope"]


def test_a_click_counts_when_its_button_is_redrawn_under_it(review, page_of, reviewer):
    desk = ReviewPage(page_of(reviewer), review)
    desk.press("n")
    desk.page.get_by_role("button", name="Next to judge").hover()
    desk.page.mouse.down()
    with desk.page.expect_response("**/verdict/"):
        desk.press("1")
    desk.page.wait_for_timeout(300)
    desk.page.mouse.up()
    expect(desk.branch).to_contain_text("Branch 2 of 4")


@pytest.mark.parametrize("size", [(820, 1180), (1024, 768)])
def test_a_tablet_shows_tree_guideline_and_verdicts_at_once(review, page_of, reviewer, size):
    desk = ReviewPage(page_of(reviewer, *size), review)
    line = desk.page.locator(f'[data-line="{CHILD_HIGH}"]')
    line.click()
    desk.passage(REFER).click()
    desk.click("Link to the selected branch")
    expect(desk.passage(REFER)).to_have_attribute("data-marked", "here")
    desk.passage(REFER).click()
    expect(desk.selection).to_contain_text("If age = child and fever = high")
    expect(line).to_contain_text("¶")
    for shown in (line, desk.passage(REFER), desk.page.get_by_role("button", name="Unsure")):
        expect(shown).to_be_in_viewport(ratio=0.9)
    assert desk.page.evaluate("document.documentElement.scrollWidth") == size[0]
    assert serious_findings(desk.page) == []


def test_a_pdf_takes_highlights_and_a_scan_takes_regions(review, page_of, owner):
    page = page_of(owner)
    desk = ReviewPage(page, beside(review, owner, "g.pdf", pdf(["Take Examplin twice a day."])))
    desk.drag_over(0, "Examplin")
    desk.click("Out of scope")
    expect(desk.passage(0)).to_have_attribute("data-marked", "out-of-scope")
    assert desk.highlighted("out-of-scope") == ["Examplin"]
    assert serious_findings(page) == []

    desk = ReviewPage(page, beside(review, owner, "scan.pdf", scan()))
    expect(page.get_by_text("1 page is a scan with no text")).to_be_visible()
    desk.press("n")
    desk.click("Mark a region")
    sheet = page.locator(".guideline-sheet").bounding_box()
    desk.drag((sheet["x"] + 40, sheet["y"] + 40), (sheet["x"] + 240, sheet["y"] + 140))
    desk.click("Link to the selected branch")
    cut_out = desk.branch.get_by_role("img", name="Region of page 1")
    expect(cut_out).to_have_js_property("complete", True)
    assert cut_out.evaluate("(img) => img.naturalWidth / img.naturalHeight") == pytest.approx(
        2, 0.1
    )


def test_every_real_guideline_takes_a_highlight(shared, review, page_of, owner):
    page = page_of(owner)
    for path in sorted((shared / "guidelines").glob("*.*[lf]")):
        real = beside(review, owner, path.name, path.read_bytes())
        passages = real.guideline.document.passages
        at = next(at for at, each in enumerate(passages) if " patients " in each.text)
        desk = ReviewPage(page, real)
        desk.drag_over(at, "patients")
        desk.click("Mark for later")
        expect(desk.passage(at)).to_have_attribute("data-marked", "open")
        assert desk.highlighted("open") == ["patients"]
        assert real.marks.get().quote == "patients"
