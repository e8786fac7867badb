// The signs in the tree: each branch's verdict, how far each group is, and a passage's branches.
const SIGNS = {
  conforms: ["✓", "conforms"],
  deviates: ["✗", "deviates"],
  silent: ["–", "guideline silent"],
  unsure: ["?", "unsure"],
  disputed: ["≠", "disputed"],
  reopened: ["↻", "reopened"],
  open: ["○", "no verdict yet"],
};

export const isOpen = (verdict) => !verdict || verdict === "disputed" || verdict === "reopened";

// An item's id starts with those of the lines above it: t1.2.1 is under t1.2.
export const isUnder = (item, line) => item === line || item.startsWith(`${line}.`);

function* linesAbove(item) {
  for (let end = item.lastIndexOf("."); end > 0; end = item.lastIndexOf(".", end - 1)) yield item.slice(0, end);
}

export function signs(items, verdicts, flagged) {
  const found = new Map();
  const groups = new Map();
  for (const item of items) {
    const verdict = verdicts[item] ?? "open";
    const [text, label] = SIGNS[verdict];
    found.set(item, { text, label, className: `sign verdict-${verdict}` });
    for (const line of linesAbove(item)) {
      const group = groups.get(line) ?? { all: 0, judged: 0, deviating: 0 };
      group.all += 1;
      group.judged += !isOpen(verdicts[item]);
      group.deviating += verdict === "deviates";
      groups.set(line, group);
    }
  }
  for (const [line, { all, judged, deviating }] of groups) {
    if (found.has(line)) continue; // a card has a verdict of its own
    const label = `${judged} of ${all} judged${deviating ? `, ${deviating} deviating` : ""}`;
    const tone = deviating ? "deviating" : judged === all ? "done" : "";
    found.set(line, { text: `${deviating ? "✗ " : ""}${judged}/${all}`, label, className: `sign group ${tone}` });
  }
  for (const line of new Set(flagged.flatMap((item) => [item, ...linesAbove(item)]))) {
    const sign = found.get(line);
    Object.assign(sign, { text: `¶ ${sign.text}`, label: `${sign.label}, linked to the selected passage` });
    sign.className += " flagged";
  }
  return found;
}
