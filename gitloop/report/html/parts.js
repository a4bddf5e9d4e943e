// The report's data, and what several of its views say of an item.

const report = JSON.parse(byId("data").textContent);
const itemsById = new Map(report.items.map((item) => [item.id, item]));

const address = (kind, id) => `#/${kind}/${encodeURIComponent(id.toWellFormed())}`;
const dueNode = (item) => item.nodes.find((node) => node.id === item.due);
const needsPerson = (item) => item.waitsFor === "human" && !item.findings.length;
const isSettled = (thread) => thread.waived || thread.state === "resolved";

function itemChip(item) {
  if (item.findings.length) return chip("block", "Unreadable");
  if (item.landed) return chip("pass", "Landed");
  if (item.archived) return chip("skip", sentence(item.standing));
  if (needsPerson(item)) return chip("wait", "Needs a person");
  return item.waitsFor === "nobody" ? chip("pass", "Complete") : chip("work", "Agent's turn");
}
