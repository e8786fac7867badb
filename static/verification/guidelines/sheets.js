// A PDF's pages. Each gets its layer of selectable words when it comes near the screen.
import { request } from "../../scoreweb/site.js";

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "100px sans-serif";

export function place(element, [left, top, width, height]) {
  const share = (value) => `${value * 100}%`;
  Object.assign(element.style, { left: share(left), top: share(top), width: share(width), height: share(height) });
}

function passageLayer({ box, words }, index, aspect) {
  const passage = document.createElement("div");
  passage.dataset.passage = index;
  place(passage, box);
  if (!words.length) {
    passage.className = "picture";
    passage.role = "img";
    passage.ariaLabel = "Picture";
  }
  words.forEach(([text, left, top, width, height], at) => {
    const [, nextLeft, nextTop] = words[at + 1] ?? [];
    // A word reaches to the next one on its line, so that a highlight has no gaps.
    const reach = nextLeft > left && Math.abs(nextTop - top) < height / 2 && nextLeft - left < width + 0.03;
    const natural = (ruler.measureText(reach ? text : text.trimEnd()).width / 100) * height * aspect;
    const word = document.createElement("span");
    word.textContent = text;
    Object.assign(word.style, {
      left: `${(left - box[0]) * 100}cqw`,
      top: `${(top - box[1]) * aspect * 100}cqw`,
      fontSize: `${height * aspect * 100}cqw`,
      transform: `scaleX(${(reach ? nextLeft - left : width) / (natural || 1)})`,
    });
    passage.append(word);
  });
  return passage;
}

export class Sheets {
  #loading = new Map();

  constructor(root, scroller) {
    this.root = root;
    this.all = [...root.querySelectorAll(".guideline-sheet")];
    const near = new IntersectionObserver(
      (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && this.load(target)),
      { root: scroller, rootMargin: "100% 0px" },
    );
    this.all.forEach((sheet) => near.observe(sheet));
  }

  holding(index) {
    return this.all.find(({ dataset }) => index >= dataset.first && index < dataset.end);
  }

  load(sheet) {
    if (!this.#loading.has(sheet)) this.#loading.set(sheet, this.#fill(sheet));
    return this.#loading.get(sheet);
  }

  async #fill(sheet) {
    try {
      const passages = await (await request(this.root.dataset.wordsUrl + sheet.dataset.page)).json();
      const image = sheet.querySelector("img");
      const aspect = image.getAttribute("height") / image.getAttribute("width");
      const layers = passages.map((each, at) => passageLayer(each, Number(sheet.dataset.first) + at, aspect));
      // Pictures go under the words, which may be printed over them.
      image.after(...layers.filter((each) => !each.firstChild), ...layers.filter((each) => each.firstChild));
      this.root.dispatchEvent(new CustomEvent("guideline:page"));
    } catch {
      this.#loading.delete(sheet); // the failure is on the screen, and scrolling back tries again
    }
  }
}
