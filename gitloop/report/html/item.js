// One item's page.

const STANDINGS = {
  current: ["pass", "Current"],
  stale: ["block", "Stale", "What it was bound to has changed since."],
  untrusted: ["block", "Untrusted"],
  superseded: ["skip", "Superseded"],
  unanswered: ["wait", "Unanswered"],
  answered: ["skip", "Answered"],
  delegated: ["wait", "Delegated", "No person has read this change."],
  inert: ["skip", "Not counted"],
  recorded: ["skip", "Recorded"],
  landed: ["pass", "Landed"],
};
const DEEDS = { approve: "approved", reject: "asked for changes at", attest: "attested", force: "forced the pointer to", delegation: "delegated" };
const THREAD_TONES = { open: "block", rejected: "block", actioned: "work", "wont-fix": "wait", deadlocked: "wait", resolved: "pass" };

function itemView(item) {
  const batch = report.batches.find((one) => one.tasks?.some((task) => task.item === item.id));
  const facts = [
    ["loop", item.loop], ["phase", item.phase], ["branch", item.branch],
    ["batch", batch && h("a", { href: address("batch", batch.id) }, batch.id)], ...item.brief,
  ];
  const history = [...item.history, ...item.stages].filter((entry) => entry.type !== "completion" && entry.outcome !== "skipped");
  history.sort((a, b) => a.at.localeCompare(b.at)).reverse();
  const threads = item.feedback.toSorted((a, b) => isSettled(a) - isSettled(b));
  const readable = item.nodes.length > 0 || item.landed;
  return [
    h("div.title", heading(item.id), itemChip(item)),
    item.goal && h("p.goal.text", item.goal),
    factList(facts),
    nextStep(item),
    item.faults.length > 0 && callout("block", "Part of this item cannot be read", findingList(item.faults)),
    item.notices.length > 0 && callout("skip", "Notices", findingList(item.notices)),
    readable && h("div.panes",
      item.nodes.length > 0 && section("Gates", null, h("div.card", graphView(item))),
      h("div",
        threads.length > 0 && section("Feedback", threads.length, paged("ul.stack", threads, thread)),
        section("Approvals", item.approvals.length,
          item.approvals.length ? paged("ul.stack", item.approvals.toReversed(), (record) => approval(item, record)) : h("p.muted", "No one has decided a gate yet.")),
        section("History", history.length,
          history.length ? paged("ol.history", history, event, 12) : h("p.muted", "Nothing has happened yet.")))),
  ];
}

function nextStep(item) {
  if (item.findings.length) return callout("block", "This item cannot be read", findingList(item.findings));
  if (item.landed) {
    return callout("pass", "On the base", h("p", prose("A landed item is not judged again, and its records are shown as they read. `gitloop audit` verifies their signatures.")));
  }
  if (!item.command) return false;
  const [tone, who] = needsPerson(item) ? ["wait", "A person"] : ["work", "An agent"];
  const node = dueNode(item);
  return callout(tone, `${who} is next, at ${node.stage ?? node.id}`, node.findings.length > 0 && h("p.clamp", prose(node.findings[0].message)), command(item.command));
}

function approval(item, record) {
  const [tone, label, meaning] = STANDINGS[record.state];
  const gate = record.state === "stale" && item.nodes.find((node) => node.id === record.node);
  const edits = gate ? gate.findings.filter((finding) => finding.rule === "stale-approval") : [];
  const why = record.doubt ? sentence(record.doubt) : edits.length === 1 ? edits[0].message : meaning;
  return h("li.card.approval",
    h("div.spread", h("p", h("b", record.signer), ` ${DEEDS[record.kind]} `, h("code", record.node)), chip(tone, label)),
    h("p.small", when(record.at)),
    record.comment && h("blockquote.text", record.comment),
    why && h("p.muted", prose(why)),
    record.bound.length > 0 && fileFold(`Bound to ${count(record.bound.length, "file")}`, record.bound));
}

const fileFold = (summary, paths) => fold("details.small", summary, () => paged("ul.files", paths, (path) => h("li", h("code", path))));

function thread(one) {
  const move = ({ state, stage, timestamp, reason }) =>
    h("li", h("div.spread", h("span", h("b", sentence(state)), ` at ${stage}`), when(timestamp)), reason && h("blockquote.text", reason));
  return h("li.card.thread",
    h("div.spread", h("p.place", h("code", one.file), h("span.tag", one.tag)),
      one.waived ? chip("skip", "Waived") : chip(THREAD_TONES[one.state], sentence(one.state))),
    h("p.text", one.text),
    paged("ol.history", one.history.toReversed(), move));
}

function event(entry) {
  const what = {
    record: () => [h("b", entry.signer), `: ${entry.kind}`, entry.node && ` at ${entry.node}`, !entry.trusted && [" ", chip("block", "Untrusted")]],
    transition: () => [entry.from ? `${entry.from} \u2192 ${entry.to}` : entry.to, " ", h("span.tag", entry.outcome)],
    stage: () => [h("b", entry.stage), " ended"],
  };
  return h("li", h("p", what[entry.type]()), h("p.small", when(entry.at)), entry.comment && h("blockquote.text", entry.comment));
}
