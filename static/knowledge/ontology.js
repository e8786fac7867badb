// The bulk editors' shortcuts, and setting cut-offs on the histogram. Only Save stores anything.
import { request } from "../scoreweb/site.js";

const sheet = document.querySelector("[data-sheet]");
const unsaved = document.querySelector("[data-unsaved]");
const touch = () => unsaved && (unsaved.hidden = false);

sheet?.addEventListener("input", ({ target }) => target.name && touch());
sheet?.addEventListener("submit", () => (unsaved.hidden = true));
addEventListener("beforeunload", (event) => unsaved && !unsaved.hidden && event.preventDefault());

document.addEventListener("click", ({ target }) => {
  if (!target.dataset?.tick) return;
  const boxes = [...target.closest("tbody, form").querySelectorAll(target.dataset.tick)];
  const checked = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = checked;
  touch();
});

document.getElementById("bulk-rate")?.addEventListener("click", () => {
  const [value, rating, others] = ["value", "rating", "others"].map((id) => document.getElementById(`bulk-${id}`).value);
  let count = 0;
  for (const question of sheet.querySelectorAll(".rated")) {
    const groups = [...question.querySelectorAll(".rating")];
    if (!groups.some((group) => group.dataset.value === value)) continue;
    count += 1;
    for (const group of groups) {
      const wanted = group.dataset.value === value ? rating : others;
      if (wanted) group.querySelector(`[value="${wanted}"]`).checked = true;
    }
  }
  document.getElementById("bulk-done").textContent = `Filled in for ${count} question${count === 1 ? "" : "s"}. Check them, then save.`;
  touch();
});

function setUpMatrix(matrix) {
  const rows = [...matrix.querySelectorAll("tbody tr:not(.group)")].map((row) => [...row.querySelectorAll("input")]);
  const place = (box) => [rows.findIndex((row) => row.includes(box)), box.dataset.class - 1];
  const between = (list, a, b) => list.slice(Math.min(a, b), Math.max(a, b) + 1);
  let last;
  matrix.addEventListener("click", ({ target, shiftKey }) => {
    if (!target.dataset.class) return;
    const [row, column] = place(target);
    if (shiftKey && last) {
      for (const boxes of between(rows, row, last[0])) {
        for (const box of between(boxes, column, last[1])) box.checked = target.checked;
      }
    }
    last = [row, column];
  });
  matrix.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step || !event.target.dataset.class) return;
    const [row, column] = place(event.target);
    rows[row + step[0]]?.[column + step[1]]?.focus();
    event.preventDefault();
  });
}

function setUpRanges(panel) {
  const picture = document.getElementById("histogram");
  const inputs = Object.fromEntries([...panel.querySelectorAll("[data-role]")].map((each) => [each.dataset.role, each]));
  let asking, timer;

  async function redraw(changes = {}) {
    clearTimeout(timer);
    asking?.abort();
    asking = new AbortController();
    const query = new URLSearchParams({ ...Object.fromEntries(Object.entries(inputs).map(([role, each]) => [role, each.value])), ...changes });
    const html = await request(`${panel.dataset.url}?${query}`, { signal: asking.signal }).then((answer) => answer.text(), () => null);
    if (html === null) return;
    const { name, value } = document.activeElement;
    picture.innerHTML = html;
    [...picture.querySelectorAll("input")].find((each) => each.name === name && each.value === value)?.focus();
    // After a click, the server's wording of the fields replaces what they held.
    const fields = picture.querySelector("[data-fields]");
    if (fields && Object.keys(changes).length) {
      for (const role of ["cutoffs", "normal", "abnormal"]) inputs[role].value = fields.dataset[role];
      touch();
    }
  }

  panel.addEventListener("input", ({ target }) => {
    const range = target.closest("[data-range]")?.dataset.range;
    if (range) return redraw({ range, rating: target.value });
    clearTimeout(timer);
    timer = setTimeout(redraw, 300);
  });
  picture.addEventListener("click", ({ target }) => {
    const { from, cut } = target.closest(".bar, .cut")?.dataset ?? {};
    if (from ?? cut) redraw({ toggle: from ?? cut });
  });
}

const matrix = document.querySelector(".matrix");
if (matrix) setUpMatrix(matrix);
const ranges = document.getElementById("ranges");
if (ranges) setUpRanges(ranges);
