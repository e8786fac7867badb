// Replacing a part of the page without losing the focus, the scroll position or a half-typed comment.
const drafts = new Map();

export const part = (name) => document.querySelector(`[data-part="${name}"]`);

const draftKey = (box) => `${box.closest("[data-part]").dataset.subject} ${box.form.dataset.comment}`;

document.addEventListener("input", ({ target }) => {
  if (target.matches(".comment-form textarea")) drafts.set(draftKey(target), target.value);
});

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((text) => text.trim())) event.preventDefault();
});

// A button that is replaced between press and release would lose its click.
let release = Promise.resolve();
export const released = () => release;

document.addEventListener("pointerdown", ({ target, button }) => {
  if (button || !target.closest("[data-part] :is(button, summary)")) return;
  release = new Promise((resolve) => {
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});

export function forgetDraft(line, replyTo) {
  drafts.delete(`${line} ${replyTo}`);
}

function selectorOf(element) {
  if (element.matches("textarea")) return `[data-comment="${element.form.dataset.comment}"] textarea`;
  const name = ["data-verdict", "data-next", "data-keep"].find((each) => element.hasAttribute(each));
  return name && `[${name}="${element.getAttribute(name)}"]`;
}

// `subject` says what the part is about. It stays scrolled for as long as that is the same.
export function fill(name, html, subject = "") {
  const element = part(name);
  if (!element) return;
  const focused = element.contains(document.activeElement) && document.activeElement;
  const selector = focused && selectorOf(focused);
  const scroller = () => element.querySelector(".branch-body") ?? element;
  const scrolled = element.dataset.subject === subject ? scroller().scrollTop : 0;
  element.dataset.subject = subject;
  element.innerHTML = html;
  scroller().scrollTop = scrolled;
  for (const box of element.querySelectorAll("textarea")) {
    box.value = drafts.get(draftKey(box)) ?? "";
    if (box.value) box.closest("details")?.setAttribute("open", "");
  }
  if (focused) ((selector && element.querySelector(selector)) || element).focus({ preventScroll: true });
}
