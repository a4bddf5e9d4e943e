// The keyboard. The place in a file is the browser's own focus.

const topOfReading = () => document.querySelector("header").offsetHeight;
const shownEntries = () => app.item.entries.filter((entry) => !entry.view.element.closest("details:not([open])"));

/** The file that has the focus, if that is in the window. Else the first that is. */
function currentEntry() {
  const top = topOfReading();
  const isInWindow = ({ view }) => {
    const box = view.element.getBoundingClientRect();
    return box.bottom > top + 16 && box.top < innerHeight;
  };
  const entries = shownEntries();
  const focused = entries.find(({ view }) => view.element.contains(document.activeElement));
  return focused && isInWindow(focused) ? focused : entries.find(isInWindow);
}

function stepFile(step) {
  const entries = shownEntries();
  const current = currentEntry();
  if (!current) return entries.at(step > 0 ? 0 : -1)?.visit({ open: false });
  const isAhead = !current.view.element.contains(document.activeElement) && current.view.element.getBoundingClientRect().top > topOfReading() + 24;
  entries[entries.indexOf(current) + (isAhead && step > 0 ? 0 : step)]?.visit({ open: false });
}

const focusedLine = () => document.activeElement.matches("[data-line]") && document.activeElement;

function opensChange(line) {
  const row = line.closest(".diff-row");
  if (!row) return line.matches(".heading");
  const before = row.previousElementSibling?.matches(".line-notes") ? row.previousElementSibling.previousElementSibling : row.previousElementSibling;
  return line === row.querySelector(".old, .new") && !before?.querySelector(":scope > :is(.old, .new)");
}

/** Moves the focus to the next line, or the one before, that `fits`. */
function stepLine(step, fits) {
  const from = focusedLine();
  const entries = shownEntries();
  for (let place = Math.max(entries.indexOf(currentEntry()), 0); entries[place]; place += step) {
    const { view, file } = entries[place];
    if (!view.open) continue;
    if (!view.drawn && !file.fold) return entries[place].visit();
    const lines = [...view.body.querySelectorAll("[data-line]")];
    if (step < 0) lines.reverse();
    const isPassed = (line) => !from && step > 0 && line.getBoundingClientRect().bottom < topOfReading();
    const found = lines.slice(lines.indexOf(from) + 1).find((line) => fits(line) && !isPassed(line));
    if (!found) continue;
    Object.assign(found, { tabIndex: -1 }).focus({ preventScroll: true });
    return found.scrollIntoView({ block: fits === opensChange ? "center" : "nearest" });
  }
}

// Side by side, an unchanged line is drawn twice, and is one stop.
const isStop = (line) => line.matches(".old, .new") || !line.nextElementSibling?.matches(".diff-line");

function commentHere() {
  if (!focusedLine()) stepLine(1, opensChange);
  const line = focusedLine();
  const entry = app.item.entries.find(({ view }) => line && view.element.contains(line));
  entry?.commentOn(Number(line.dataset.line), line.dataset.side === "old");
}

function markSeen() {
  const entry = currentEntry();
  if (!entry) return;
  entry.setSeen(!entry.seen);
  if (!entry.seen) return;
  const entries = shownEntries();
  const next = entries.slice(entries.indexOf(entry)).find((one) => !one.seen) ?? entries.find((one) => !one.seen);
  if (next) next.visit();
  else app.item.element.querySelector(".end").scrollIntoView({ block: "nearest" });
}

function findFile() {
  byId("filter").closest("details").open = true;
  byId("filter").focus();
}

const withView = (act) => () => currentEntry() && act(currentEntry().view);

// Each has its keys as the sheet shows them, its words, and for each key what it does.
const KEYS = [
  ["j k", "Next or previous file", { j: () => stepFile(1), k: () => stepFile(-1) }],
  ["n p", "Next or previous change", { n: () => stepLine(1, opensChange), p: () => stepLine(-1, opensChange) }],
  ["\u2193 \u2191", "From there, line by line", { ArrowDown: () => stepLine(1, isStop), ArrowUp: () => stepLine(-1, isStop) }],
  ["c", "Comment on the line", { c: commentHere }],
  ["x", "Mark the file as seen", { x: markSeen }],
  ["o", "Open or close the file", { o: withView((view) => view.setOpen(!view.open)) }],
  ["r", "Rendered or source", { r: withView((view) => view.file.lines?.rendered && view.setRendered(!view.rendered)) }],
  ["s", "Side by side or unified", { s: () => app.chooseLayout(!diffLayout.split) }],
  ["/", "Find a file", { "/": findFile }],
  ["] [", "Next or previous item", { "]": () => app.stepItem(1), "[": () => app.stepItem(-1) }],
  ["f", "Finish the review", { f: () => app.finish() }],
  [SUBMIT_KEYS, "End a comment, or sign", {}],
  ["?", "Show these keys", { "?": showKeys }],
];

function showKeys() {
  const dialog = byId("keys");
  dialog.replaceChildren(
    h("div.spread", h("h2", { id: "keys-title" }, "Keys"), h("button", { type: "button", click: () => dialog.close() }, "Close")),
    h("dl", KEYS.map(([keys, words]) => h("div", h("dt", keys.split(" ").map((key) => h("kbd", key))), h("dd", words)))));
  dialog.showModal();
}

addEventListener("keydown", (press) => {
  const isTyping = press.target.matches("textarea, input[type=search]");
  const hasModifier = (press.ctrlKey || press.metaKey || press.altKey) && !press.getModifierState("AltGraph");
  if (isTyping || hasModifier || !byId("frame") || !app.item || document.querySelector("dialog[open]")) return;
  if (press.key === "Escape" && focusedLine()) return focusedLine().blur();
  const act = KEYS.find(([, , acts]) => Object.hasOwn(acts, press.key))?.[2][press.key];
  if (!act || (press.key.startsWith("Arrow") && !focusedLine())) return;
  press.preventDefault();
  act();
});
