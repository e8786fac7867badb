// Between the browser's text ranges and the server's anchors, which count a passage's characters.
// A place is an anchor as text: "first:start-last:end", "pPAGE:left,top,width,height", or the
// index of a whole passage.
const length = (text) => [...text].length;

export function anchorOf(place) {
  const numbers = place.match(/[\d.]+/g).map(Number);
  if (place.startsWith("p")) return { page: numbers[0], box: numbers.slice(1) };
  const [first, start = 0, last = first, end = Infinity] = numbers;
  return { first, start, last, end };
}

function offsetIn(passage, node, offset, outside) {
  if (!passage.contains(node)) return outside;
  const before = new Range();
  before.setStart(passage, 0);
  before.setEnd(node, offset);
  return length(before.toString());
}

// The place that the user has selected in the pane, or null.
export function selectedPlace(pane) {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  if (!pane.scroller.contains(range.commonAncestorContainer)) return null;
  const spans = [...pane.scroller.querySelectorAll("[data-passage]")]
    .filter((passage) => passage.textContent && range.intersectsNode(passage))
    .map((passage) => ({
      index: Number(passage.dataset.passage),
      start: offsetIn(passage, range.startContainer, range.startOffset, 0),
      end: offsetIn(passage, range.endContainer, range.endOffset, length(passage.textContent)),
    }))
    .filter(({ start, end }) => start < end);
  if (!spans.length) return null;
  return `${spans[0].index}:${spans[0].start}-${spans.at(-1).index}:${spans.at(-1).end}`;
}

function point(passage, offset) {
  const texts = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const letters = [...texts.currentNode.data];
    if (offset <= letters.length) return [texts.currentNode, letters.slice(0, offset).join("").length];
    offset -= letters.length;
  }
  return [passage, passage.childNodes.length];
}

// The passages of an anchor that are in the page so far, each with the range that it covers.
export function pieces(pane, { first, start, last, end }) {
  const found = [];
  for (let index = first; index <= last; index++) {
    const passage = pane.passage(index);
    if (!passage) continue;
    const range = new Range();
    range.selectNodeContents(passage);
    if (index === first) range.setStart(...point(passage, start));
    if (index === last) range.setEnd(...point(passage, end));
    found.push({ passage, range });
  }
  return found;
}

// Whether a click in a passage hits this anchor. Beside a short line, it hits what covers it all.
export function covers(pane, anchor, { target, clientX: x, clientY: y }) {
  const hits = (box) => x >= box.left && x <= box.right && y >= box.top - 3 && y <= box.bottom + 3;
  return pieces(pane, anchor).some(
    ({ passage, range }) =>
      passage.contains(target) && (String(range) === passage.textContent || [...range.getClientRects()].some(hits)),
  );
}
