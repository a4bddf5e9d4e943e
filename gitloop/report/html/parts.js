// The report's data, and what several of its views say of an item.

const report = JSON.parse(byId("data").textContent);
const itemsById = new Map(report.items.map((item) => [item.key, item]));

// A decision's line comments, and how it was signed, are in its entry of the history.
for (const item of report.items) {
  const entries = new Map(item.history.map((entry) => [entry.id, entry]));
  for (const decision of item.approvals) {
    const { comments = [], how } = entries.get(decision.id) ?? {};
    Object.assign(decision, { comments, how: !["untrusted", "unjudged"].includes(decision.state) && how });
  }
}

const batchesByItem = new Map(report.batches.toReversed().flatMap((batch) => (batch.tasks ?? []).map((task) => [task.item, batch])));
const batchOf = (item) => batchesByItem.get(item.id);

const address = (kind, id) => `#/${kind}/${encodeURIComponent(id.toWellFormed())}`;
const dueNode = (item) => item.nodes.find((node) => node.id === item.due);
const needsPerson = (item) => item.waitsFor === "human" && !item.findings.length;
const isSettled = (thread) => thread.waived || thread.state === "resolved";

const TROUBLES = { rejected: ["back", "Changes requested"], "tests-failed": ["block", "Tests failed"], blocked: ["stop", "Blocked"] };

/** One or more chips. An agent's turn goes without saying once something is wrong. */
function itemChips(item) {
  if (item.findings.length) return chip("block", "Unreadable");
  if (item.landed) return chip("pass", "Landed");
  if (item.archived) return chip("skip", sentence(item.standing));
  if (item.waitsFor === "nobody") return chip("pass", "Complete");
  const troubles = item.troubles.map((trouble) => chip(...TROUBLES[trouble]));
  if (needsPerson(item)) return [chip("wait", "Needs a person"), troubles];
  return troubles.length ? troubles : chip("work", "Agent's turn");
}

const rejections = (item) => item.approvals.filter((decision) => decision.state === "unanswered");
const shortCommit = (commit) => commit.slice(0, 10);
const firstLine = (text) => text.split("\n", 1)[0];

/** In a line, why an item is not simply moving on. */
function reason(item) {
  if (item.findings.length) return prose(item.findings[0].message);
  if (item.troubles.includes("rejected")) {
    const { signer, comment, comments } = rejections(item).at(-1);
    return `${signer}: ${comment || comments[0]?.text || "no reason given"}`;
  }
  if (item.troubles.includes("tests-failed")) return prose(item.failedTests.summary);
  const finding = dueNode(item)?.findings[0];
  return item.troubles.includes("blocked") && finding && prose(firstLine(finding.message));
}

/** A stale or untrusted decision is a fault only until its gate is met by others. */
function holdsUp(item, decision) {
  const gate = item.nodes.find((node) => node.id === decision.node);
  return Boolean(gate) && !["pass", "skip"].includes(gate.status);
}

const fileFold = (summary, paths) => fold("details.small", summary, () => paged("ul.files", paths, (path) => h("li", h("code", path))));
