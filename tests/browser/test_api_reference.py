from playwright.sync_api import expect

from scoreweb.accounts.services import create_token


def test_the_reference_works_offline_and_can_call_a_route(page_of, owner, project, live_server):
    page, addresses = page_of(), []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/api/docs")
    page.get_by_role("button", name="Authorize").first.click()
    page.get_by_role("textbox").fill(create_token(owner, "test"))
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("List Projects").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.get_by_text(project.name)).to_be_visible()
    assert [url for url in addresses if not url.startswith((live_server.url, "data:"))] == []
