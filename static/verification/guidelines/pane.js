// Reading a guideline: contents, finding words, zoom, and moving from passage to passage.
// Choosing a passage, by click or arrow key, sends a bubbling "guideline:passage" event.
import { request } from "../../scoreweb/site.js";
import { Sheets } from "./sheets.js";

const ZOOMS = [1, 1.25, 1.5, 2, 3];

class Pane {
  current = null;
  #zoom = 0;
  #found = { words: "", passages: [], at: -1 };
  #moves = Promise.resolve();

  constructor(root) {
    this.root = root;
    this.scroller = root.querySelector(".guideline-scroll");
    this.sheets = new Sheets(root, this.scroller);
    root.querySelector("[data-contents]")?.addEventListener("change", async ({ target }) => {
      if (target.value) (await this.load(Number(target.value)))?.scrollIntoView({ block: "start" });
    });
    root.querySelector("[data-find]").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#find(event.target.elements[0].value);
    });
    for (const button of root.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.#zoomBy(Number(button.dataset.zoom)));
    }
    this.scroller.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || event.shiftKey) return;
      event.preventDefault();
      this.#moves = this.#moves.then(() => this.#move(step));
    });
    this.scroller.addEventListener("click", (event) => {
      const passage = event.target.closest("[data-passage]");
      if (passage && getSelection().isCollapsed) this.#choose(passage, event);
    });
  }

  // A passage's element, or null on a page that has not been near the screen yet.
  passage(index) {
    return this.scroller.querySelector(`[data-passage="${index}"]`);
  }

  async load(index) {
    const sheet = this.sheets.holding(index);
    if (sheet) await this.sheets.load(sheet);
    return this.passage(index);
  }

  outline(element) {
    this.current?.classList.remove("current");
    this.current = element;
    element?.classList.add("current");
  }

  scrollTo(element) {
    const [box, frame] = [element, this.scroller].map((each) => each.getBoundingClientRect());
    if (box.top < frame.top || box.bottom > frame.bottom) {
      this.scroller.scrollTop += box.top - frame.top - Math.max((frame.height - box.height) / 3, 12);
    }
  }

  focus(element) {
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
  }

  #choose(passage, click = null) {
    this.outline(passage);
    const detail = { index: Number(passage.dataset.passage), click };
    this.root.dispatchEvent(new CustomEvent("guideline:passage", { bubbles: true, detail }));
  }

  async #move(step) {
    const from = this.current?.dataset.passage;
    const passage = from ? await this.load(Number(from) + step) : this.#firstInSight();
    if (!passage) return;
    this.scrollTo(passage);
    this.focus(passage);
    this.#choose(passage);
  }

  #firstInSight() {
    const top = this.scroller.getBoundingClientRect().top;
    return [...this.scroller.querySelectorAll("[data-passage]")].find((each) => each.getBoundingClientRect().bottom > top);
  }

  async #find(words) {
    if (words !== this.#found.words) {
      const { passages } = await (await request(this.root.dataset.findUrl + encodeURIComponent(words))).json();
      this.#found = { words, passages, at: -1 };
    }
    const found = this.#found;
    const count = found.passages.length;
    found.at = (found.at + 1) % count;
    this.root.querySelector("[data-found]").textContent = count ? `${found.at + 1} of ${count}` : words && "Not found";
    const passage = count && (await this.load(found.passages[found.at]));
    if (passage) {
      this.scrollTo(passage);
      this.#choose(passage);
    }
  }

  #zoomBy(step) {
    const { scrollTop, scrollHeight } = this.scroller;
    this.#zoom = Math.min(Math.max(this.#zoom + step, 0), ZOOMS.length - 1);
    this.root.style.setProperty("--zoom", ZOOMS[this.#zoom]);
    this.scroller.scrollTop = (scrollTop / scrollHeight) * this.scroller.scrollHeight;
    this.scroller.scrollLeft = (this.scroller.scrollWidth - this.scroller.clientWidth) / 2;
  }
}

const panes = new WeakMap();

export function paneOf(root) {
  if (!panes.has(root)) panes.set(root, new Pane(root));
  return panes.get(root);
}

document.querySelectorAll(".guideline").forEach(paneOf);
