// Dropping a file, the import preview and the case filter.
const changed = (input) => input.dispatchEvent(new Event("change", { bubbles: true }));

for (const form of document.querySelectorAll("[data-drop]")) {
  form.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("dropping");
  });
  form.addEventListener("dragleave", () => form.classList.remove("dropping"));
  form.addEventListener("drop", (event) => {
    form.classList.remove("dropping");
    if (event.target.type === "file") return;
    event.preventDefault();
    document.getElementById(form.dataset.drop).files = event.dataTransfer.files;
  });
}

function setUpPreview(form) {
  const proposed = JSON.parse(document.getElementById("proposed-codes").textContent);
  const input = (name, at) => form.elements[`${name}-${at}`];

  // A new role brings its own codes, unless the user has typed others.
  function takeRole(row, kind) {
    const at = row.dataset.column;
    for (const name of ["unknown", "none"]) {
      const [before, after] = [row.dataset.kind, kind].map((each) => proposed[at][each][name].join(" | "));
      if ([before, ""].includes(input(name, at).value)) input(name, at).value = after;
    }
    row.dataset.kind = input("kind", at).value = kind;
  }

  const row = (at) => form.querySelector(`[data-column="${at}"]`);
  form.addEventListener("change", (event) => {
    const { target } = event;
    if (target.name.startsWith("kind-")) takeRole(target.closest("tr"), target.value);
    if ("view" in target.dataset) event.stopPropagation();
    if (target.id === "diagnosis-column" && target.value) {
      takeRole(row(target.value), target.selectedOptions[0].dataset.kind);
      row(target.value).scrollIntoView({ block: "center" });
      input("kind", target.value).focus({ preventScroll: true });
    }
  }, { capture: true });

  // A label that several columns share cannot be a name.
  const labelled = [...form.querySelectorAll("[data-label]")];
  const labels = labelled.map((each) => each.dataset.label.toLowerCase());
  const button = form.querySelector("[data-use-labels]");
  button.hidden = !labelled.length;
  button.addEventListener("click", () => {
    for (const { dataset: { label, column } } of labelled) {
      const shared = labels.indexOf(label.toLowerCase()) !== labels.lastIndexOf(label.toLowerCase());
      input("name", column).value = shared ? `${label} (${input("column", column).value})` : label;
    }
    changed(input("name", 0));
  });
}

const plan = document.getElementById("plan");
if (plan) setUpPreview(plan);

// One question's values and bounds mean nothing for another.
const filter = document.querySelector(".case-filter");
filter?.elements.question.addEventListener("change", () => filter.querySelector(".finding")?.remove());
