// The lists of diagnoses and questions: finding, ticking all that are shown, and counting.
for (const picker of document.querySelectorAll("[data-picker]")) {
  const rows = [...picker.querySelectorAll(".picker-rows label")];
  const count = () => {
    const ticked = rows.filter((row) => row.control.checked).length;
    picker.querySelector("[data-count]").textContent = `${ticked} of ${rows.length}`;
  };

  const find = picker.querySelector("[data-find]");
  find?.addEventListener("input", () => {
    const wanted = find.value.trim().toLowerCase();
    for (const row of rows) {
      row.hidden = !row.querySelector("[data-name]").textContent.toLowerCase().includes(wanted);
    }
  });
  // Enter would start the run.
  find?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

  for (const button of picker.querySelectorAll("[data-tick]")) {
    button.addEventListener("click", () => {
      for (const row of rows) if (!row.hidden) row.control.checked = button.dataset.tick === "all";
      count();
    });
  }
  picker.addEventListener("change", count);
  count();
}
