"""The review page, as the browser tests use it."""

from axe_playwright_python.sync_playwright import Axe

BOX_OF_WORDS = """(passage, words) => {
    const texts = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
    while (!texts.nextNode().data.includes(words));
    const range = new Range(), start = texts.currentNode.data.indexOf(words);
    range.setStart(texts.currentNode, start);
    range.setEnd(texts.currentNode, start + words.length);
    return [...range.getClientRects()].map((box) => box.toJSON());
}"""


def serious_findings(page):
    # To preload style sheets, axe would write them inline, which the content policy forbids.
    options = {"preload": False, "resultTypes": ["violations"]}
    found = Axe().run(page, options=options).response["violations"]
    return [
        (each["id"], [node["html"] for node in each["nodes"]])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]


class ReviewPage:
    def __init__(self, page, review=None):
        self.page = page
        if review:
            page.goto(review.get_absolute_url())
        page.wait_for_selector("[data-ready]")
        self.branch = page.locator('[data-part="branch"]')
        self.progress = page.locator('[data-part="progress"]')
        self.selection = page.get_by_role("group", name="Selected passage")

    def click(self, name):
        self.page.get_by_role("button", name=name).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def passage(self, index):
        return self.page.locator(f'[data-passage="{index}"]')

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def drag_over(self, index, words):
        self.passage(index).scroll_into_view_if_needed()
        boxes = self.passage(index).evaluate(BOX_OF_WORDS, words)
        first, last = boxes[0], boxes[-1]
        self.drag(
            (first["left"] + 1, first["top"] + first["height"] / 2),
            (last["right"] - 1, last["top"] + last["height"] / 2),
        )

    def highlighted(self, tint):
        return self.page.evaluate(f"[...CSS.highlights.get('mark-{tint}')].map(String)")

    def finish(self):
        self.page.get_by_role("link", name="Finish and sign", exact=True).first.click()
        self.page.get_by_label("I have read").check()
        self.click("Finish my review")
