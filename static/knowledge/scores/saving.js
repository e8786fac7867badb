// Saves the forms marked `data-edit`, one at a time and in order, and then redraws `#live`.
// What a user typed stays on the page until the server has it, or they discard it.
import { request } from "../../scoreweb/site.js";

const live = document.getElementById("live");
const notices = document.getElementById("notices");
const status = document.getElementById("save-status");
const queue = [];
let revision = shownRevision();
let running = null;
let redraw = null;

function shownRevision() {
  return live.querySelector("[data-revision]").dataset.revision;
}

export const settled = () => running ?? Promise.resolve();

function say(text) {
  status.textContent = text;
}

function enqueue(job) {
  // A newer value replaces one that still waits, as when + is pressed again and again.
  const last = queue.at(-1);
  if (queue.length > 1 && last.form === job.form && "replace" in job.form.dataset) queue.pop();
  queue.push(job);
  resume();
}

function resume() {
  running ??= drain().finally(() => (running = null));
}

async function drain() {
  document.getElementById("unsent")?.remove();
  live.setAttribute("aria-busy", "true");
  say("Saving…");
  let refused = false;
  try {
    while (queue.length) {
      refused = !(await send(queue[0])) || refused;
      queue.shift();
    }
    document.getElementById("trouble").hidden = true;
    say(refused || notices.children.length ? "Not saved" : "All changes saved");
    if (redraw) draw(redraw);
  } catch {
    say("Not saved");
    offerRetry();
  }
  live.removeAttribute("aria-busy");
}

async function send(job) {
  job.data.set("revision", revision);
  const response = await request(job.form.getAttribute("action") ?? live.dataset.url, { method: "POST", body: job.data });
  const answer = await response.json();
  redraw = answer.html ?? redraw;
  if (response.ok) {
    // After a refusal the revision stays, so edits that were made on the stale page are refused too.
    revision = answer.revision;
    saved(job);
  } else {
    refuse(job, answer.notice);
  }
  return response.ok;
}

function formOf(job) {
  return document.getElementById(job.form.getAttribute("id")) ?? job.form;
}

function saved(job) {
  const form = formOf(job);
  for (const field of form.elements) {
    if (field.value === job.data.get(field.name)) delete field.dataset.unsaved;
  }
  dialogOf(job)?.close();
}

// Nothing, if the dialog has since been closed or shows another form.
function dialogOf(job) {
  return job.form.isConnected ? job.form.closest("dialog[open]") : null;
}

function refuse(job, html) {
  const notice = document.createElement("div");
  notice.innerHTML = html;
  const dialog = dialogOf(job);
  if (dialog) {
    notice.querySelector(".actions").remove();
    dialog.querySelector("[data-notice]").replaceChildren(notice);
    notice.scrollIntoView({ block: "nearest" });
    return;
  }
  withdrawNotice(job.form);
  notice.dataset.form = job.form.getAttribute("id") ?? "";
  notice.querySelector("[data-again]")?.addEventListener("click", () => {
    notice.remove();
    // The fields that the user left alone now hold the other person's values, which must stay.
    for (const field of formOf(job).querySelectorAll("[id][name]")) job.data.set(field.name, field.value);
    enqueue(job);
  });
  notice.querySelector("[data-discard]").addEventListener("click", () => {
    notice.remove();
    discard(job);
  });
  notices.append(notice);
}

function withdrawNotice(form) {
  for (const notice of [...notices.children]) {
    if (notice.dataset.form === form.getAttribute("id")) notice.remove();
  }
}

function discard(job) {
  const form = formOf(job);
  form.reset();
  for (const field of form.elements) delete field.dataset.unsaved;
  if (!notices.children.length) say("All changes saved");
}

function offerRetry() {
  const notice = document.getElementById("unsent-notice").content.firstElementChild.cloneNode(true);
  notice.querySelector("[data-again]").addEventListener("click", resume);
  notice.querySelector("[data-discard]").addEventListener("click", () => {
    notice.remove();
    queue.splice(0).forEach(discard);
    if (redraw) draw(redraw);
  });
  notices.append(notice);
  const copy = notice.cloneNode(true);
  copy.removeAttribute("id");
  copy.querySelector(".actions").remove();
  document.querySelector("dialog[open] [data-notice]")?.replaceChildren(copy);
}

function draw(html) {
  const typed = [...live.querySelectorAll("[data-unsaved]")];
  const focused = live.contains(document.activeElement) ? document.activeElement : null;
  const rows = [...live.querySelectorAll("[data-row]")];
  const place = rows.indexOf(focused?.closest("[data-row]"));
  const opened = [...live.querySelectorAll("details[id][open]")];
  live.innerHTML = html;
  redraw = null;
  revision = shownRevision();
  for (const { id } of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const { id, value } of typed) {
    const field = document.getElementById(id);
    if (field) Object.assign(field, { value }).dataset.unsaved = "";
  }
  if (focused) refocus(focused, place);
  live.dispatchEvent(new Event("drawn"));
}

function refocus(old, place) {
  const rows = [...live.querySelectorAll("[data-row]")];
  const same = document.getElementById(old.id) ?? document.getElementById(old.closest("[data-row]")?.id);
  const target = same ?? rows[Math.min(place, rows.length - 1)];
  target?.focus({ preventScroll: true });
  if (same && old.selectionStart != null) same.setSelectionRange(old.selectionStart, old.selectionEnd);
}

export function markUnsaved(field) {
  field.dataset.unsaved = "";
}

live.addEventListener("input", ({ target }) => target.id && markUnsaved(target));
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("edit" in form.dataset) || event.defaultPrevented) return;
  event.preventDefault();
  const data = new FormData(form, event.submitter);
  const waiting = form.closest("dialog") && queue.find((job) => job.form === form);
  if (waiting) {
    if (!running) waiting.data = data;
    return resume();
  }
  // This form's earlier refusal is answered by its new input.
  withdrawNotice(form);
  enqueue({ form, data });
});
addEventListener("online", () => queue.length && resume());
addEventListener("beforeunload", (event) => {
  const open = document.querySelector("[data-unsaved], #notices [data-again]");
  if (queue.length || open) event.preventDefault();
});
