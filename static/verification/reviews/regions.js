// Drawing a rectangle on a page of a PDF, for figures and scans that have no words to select.
import { place } from "../guidelines/sheets.js";

const SMALLEST = 0.01;

export function regionElement(pane, { page, box }, className) {
  const region = document.createElement("div");
  region.className = `region ${className}`;
  place(region, box);
  pane.sheets.all[page - 1].append(region);
  return region;
}

export function offerRegions(pane, onDrawn) {
  const button = pane.root.querySelector("[data-region]");
  const setDrawing = (on) => {
    pane.root.classList.toggle("drawing", on);
    button.classList.toggle("active", on);
    button.ariaPressed = on;
  };
  button?.addEventListener("click", () => setDrawing(button.ariaPressed !== "true"));

  pane.scroller.addEventListener("pointerdown", (down) => {
    const sheet = down.target.closest(".drawing .guideline-sheet");
    if (!sheet) return;
    const at = ({ clientX, clientY }) => {
      const { left, top, width, height } = sheet.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
    };
    const [x0, y0] = at(down);
    const anchor = { page: Number(sheet.dataset.page), box: [x0, y0, 0, 0] };
    const outline = regionElement(pane, anchor, "current");
    const drag = new AbortController();
    const listen = (type, handler) => sheet.addEventListener(type, handler, { signal: drag.signal });
    sheet.setPointerCapture(down.pointerId);
    listen("pointermove", (move) => {
      const [x, y] = at(move);
      anchor.box = [Math.min(x, x0), Math.min(y, y0), Math.abs(x - x0), Math.abs(y - y0)];
      place(outline, anchor.box);
    });
    listen("lostpointercapture", () => {
      drag.abort();
      outline.remove();
      if (Math.min(anchor.box[2], anchor.box[3]) < SMALLEST) return;
      setDrawing(false);
      onDrawn(`p${anchor.page}:${anchor.box.map((side) => side.toFixed(4))}`);
    });
  });
}
