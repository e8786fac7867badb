"""New cases arrive, and the edited scores are learned again."""

from playwright.sync_api import expect

from tests.knowledge.clinic import (
    ACHES,
    COUGH,
    FEVER,
    ODD,
    newer_cases,
    points_of,
    set_points,
    set_status,
)


def test_changes_are_accepted_and_rejected_one_by_one_and_no_edit_disappears(page_of, owner, draft):
    set_status(draft, owner, FEVER, "pinned")
    set_status(draft, owner, ODD, "deleted")
    set_points(draft, owner, COUGH, -1)
    newer_cases(draft, owner)
    page = page_of(owner)
    page.goto(draft.get_absolute_url())
    page.get_by_role("link", name="Learn again from them").click()
    page.get_by_role("button", name="Learn again").click()
    page.get_by_role("navigation", name="Scores with proposals").get_by_text("flu").click()
    page.wait_for_url(lambda url: "diagnosis=" in url)

    def row(name):
        return page.get_by_role("region", name="Proposals for flu").get_by_role("row", name=name)

    expect(row("temperature ≥ 38 ").locator(".side")).to_have_text(["+3", "+3 pinned", "+3"])
    expect(row("<b>x</b>").locator(".side")).to_have_text(["+1", "– deleted", "–"])
    expect(row("cough yes")).to_contain_text("This would undo an edit")
    expect(row("aches yes").locator(".evidence a")).to_have_count(4)
    row("aches yes").press("a")
    expect(row("aches yes")).to_contain_text("accepted")
    row("cough yes").get_by_role("button", name="Reject").click()
    expect(row("cough yes")).to_contain_text("rejected")
    page.reload()
    expect(row("cough yes")).to_contain_text("rejected")
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Finish").click()
    expect(page.get_by_role("status")).to_contain_text("Re-learning is finished")
    points = points_of(draft)
    assert points.pop(ACHES) > 0
    assert points == {FEVER: 3, COUGH: -1}
