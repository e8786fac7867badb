// Paints the marked recommendations, the changed passages and the selected place onto a guideline.
import { anchorOf, covers, pieces } from "./places.js";
import { regionElement } from "./regions.js";

const TINTS = ["linked", "here", "open", "missing", "out-of-scope", "chosen"];

export class Highlights {
  marks = [];
  changed = [];
  suggested = []; // for the selected branch, the likeliest first
  chosen = null; // the selected place
  here = () => false; // whether a mark is linked to the selected branch

  constructor(pane) {
    this.pane = pane;
    pane.root.addEventListener("guideline:page", () => this.paint());
  }

  paint() {
    const { scroller } = this.pane;
    scroller.querySelectorAll(".region[data-place]").forEach((region) => region.remove());
    scroller.querySelectorAll("[data-marked]").forEach((passage) => delete passage.dataset.marked);
    for (const name of ["changed", "suggested"]) {
      const indices = new Set(this[name]);
      for (const passage of scroller.querySelectorAll(indices.size ? "[data-passage]" : `.${name}`)) {
        passage.classList.toggle(name, indices.has(Number(passage.dataset.passage)));
      }
    }
    const ranges = Object.fromEntries(TINTS.map((tint) => [tint, []]));
    const tinted = this.marks.map((mark) => [mark.place, mark.status === "linked" && this.here(mark) ? "here" : mark.status]);
    for (const [place, tint] of [...tinted, ...(this.chosen ? [[this.chosen, "chosen"]] : [])]) {
      const anchor = anchorOf(place);
      if (anchor.page) {
        const region = regionElement(this.pane, anchor, tint === "chosen" ? "current" : "");
        Object.assign(region.dataset, { place, marked: tint });
        continue;
      }
      for (const { passage, range } of pieces(this.pane, anchor)) {
        if (tint !== "chosen") passage.dataset.marked = tint;
        if (tint !== "chosen" || anchor.end !== Infinity) ranges[tint].push(range);
      }
    }
    // A browser without this API still shows the sign beside each marked passage.
    for (const tint of TINTS) CSS.highlights?.set(`mark-${tint}`, new Highlight(...ranges[tint]));
  }

  // The mark that was clicked in a passage, or else its first one if a key chose it.
  placeIn(index, click) {
    const inside = this.marks.filter(({ place }) => {
      const { first, last } = anchorOf(place);
      return first <= index && index <= last;
    });
    const mark = inside.find(({ place }) => !click || covers(this.pane, anchorOf(place), click));
    return mark?.place ?? String(index);
  }

  async reveal(place) {
    const anchor = anchorOf(place);
    const element = anchor.page
      ? this.pane.scroller.querySelector(`.region[data-place="${place}"]`)
      : await this.pane.load(anchor.first);
    if (element) this.pane.scrollTo(element);
    return element;
  }
}
