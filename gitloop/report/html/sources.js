// An item's spec and its diff. source_budget.py says which of them the report has room for.

const specSection = (item) => item.spec.count > 0 && sourceSection("spec", "Spec", item, item.spec, "document");

function diffSection(item) {
  if (!item.diff.count && !item.uncommitted) return false;
  const notes = [
    item.diff.count > 0 && (item.landed ? "What the closing approval bound." : "What is committed on its branch."),
    item.uncommitted > 0 && `Not shown: ${count(item.uncommitted, "file")} with changes that are not committed.`,
  ];
  return sourceSection("changes", "Changes", item, item.diff, "file", notes.filter(Boolean).join(" "));
}

function sourceSection(id, title, item, part, noun, note) {
  const hasEdits = part.files?.some((file) => file.verb === "modified");
  const file = (one) => fileView(one, { notes: () => lineNotes(item, one), whenFolded: one.command && command(one.command) });
  return h("section", { id, tabindex: -1 },
    h("div.spread.source-head", h("h2", title, " ", h("span.count", number(part.count))), hasEdits && layoutSwitch()),
    h("p.muted.source-note", note),
    part.files ? h("div", part.files.map(file)) : leftOut(part, noun));
}

function leftOut(part, noun) {
  const why = report.budget
    ? `A report has room for ${byteSize(report.budget.bytes)} in ${count(report.budget.files, "file")}: the items in flight first, then the newest that have landed.`
    : prose("This report was written with `--no-source`.");
  return h("div.card.left-out",
    h("p", h("b", "Left out: "), `${count(part.count, noun)}, ${byteSize(part.size)}. `, why),
    part.command && command(part.command));
}

/** The comments of the decisions that stand, where the line that each quotes is still in its place. */
function lineNotes(item, file) {
  const isInPlace = ({ path, line, removed, quote }) => {
    const text = file.lines?.[removed ? "old" : "new"][line - 1];
    return path === shownString(file.path) && text !== undefined && quote && shownString(text).includes(quote);
  };
  return item.approvals
    .filter((decision) => ["unanswered", "current", "counted"].includes(decision.state))
    .flatMap(({ signer, comments }) =>
      comments.filter(isInPlace).map(({ line, removed, text }) => ({ line, removed, element: h("div.line-comment", h("b", signer), h("p.text", text)) })));
}

function sourceJumps(item) {
  const total = (key) => (item.diff.files ?? []).reduce((sum, file) => sum + file[key], 0);
  const jump = (id, ...label) => h("button", { type: "button", click: () => jumpTo(byId(id)) }, label);
  return h("div.jumps",
    item.diff.count > 0 && jump("changes", "Changes", lineCounts({ added: total("added"), removed: total("removed") })),
    item.spec.count > 0 && jump("spec", "Spec", h("span.muted", number(item.spec.count))));
}

function jumpTo(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}
