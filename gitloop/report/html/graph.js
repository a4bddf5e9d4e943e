// An item's graph: its nodes down a line, with an arc for each edge that goes back or jumps ahead.
// Nodes and arcs share the rows of one grid, so the arcs follow as nodes unfold, and nothing is measured.

const VERDICTS = { pass: "Passed", block: "Blocked", wait: "Waiting", skip: "Skipped" };
const LANES = 4;

function graphView(item) {
  const nodes = item.nodes.filter((node) => node.walked || !node.terminal);
  const rows = new Map(nodes.map((node, row) => [node.id, row]));
  const edges = item.edges
    .filter(([from, outcome, to]) => rows.has(from) && rows.has(to) && outcome !== "skipped")
    .map(([from, outcome, to]) => ({ from: rows.get(from), outcome, to: rows.get(to), target: to }));
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  const reached = Math.max(rows.get(item.due) ?? nodes.length, rows.get(item.pointer) ?? 0);
  const steps = nodes.map((node, row) => {
    const step = nodeStep(item, node, leaving.get(row) ?? [], row > reached);
    step.style.gridRow = row + 1;
    return step;
  });
  const legend = "The line is the route. A dashed arrow sends work back. A square is a person's gate. Grey gates lie ahead.";
  return [h("div.graph", { role: "list" }, steps, arcs(edges)), h("p.small.muted.legend", legend)];
}

const isDetour = (edge) => edge.to !== edge.from + 1;

function nodeStanding(item, node, ahead) {
  if (!node.walked) return [node.status, "Off the route"];
  if (node.id === item.due && node.status === "pass" && item.troubles.includes("rejected")) return ["work", "To rework"];
  if (["pass", "skip"].includes(node.status)) return [node.status, VERDICTS[node.status]];
  if (item.failedTests?.node === node.id) return ["block", "Tests failed"];
  if (rejections(item).some((decision) => decision.node === node.id) && item.due !== node.id) return ["back", "Changes requested"];
  if (ahead) return ["skip", "Not reached"];
  if (node.inProgress) return ["work", "In progress"];
  return node.status === "block" ? ["stop", VERDICTS.block] : ["wait", VERDICTS.wait];
}

function nodeStep(item, node, edges, ahead) {
  const due = node.id === item.due && item.waitsFor !== "nobody";
  const [tone, verdict] = nodeStanding(item, node, ahead);
  const hasFailed = item.failedTests?.node === node.id;
  const findings = hasFailed ? [{ rule: "tests-failed", message: item.failedTests.summary }] : node.findings;
  const line = [
    h("span.chips",
      h("span.id", node.id),
      node.actor === "human" && h("span.unseen", ", a person's gate, "),
      node.stage && h("span.tag", node.stage),
      node.forced && h("span.tag", "forced past"),
      node.id === item.pointer && !due && !node.terminal && h("span.tag", "pointer")),
    h(`span.verdict.${tone}`, verdict),
  ];
  const detail = () => [
    node.about && h("p.muted", node.about),
    node.note && h("p.text", sentence(node.note)),
    findings.length > 0 && findingList(findings),
    edges.map((edge) => h("p.small.muted", `On ${edge.outcome}, ${edge.to <= edge.from ? "back " : ""}to ${edge.target}`)),
  ];
  const step = h("div.step", { role: "listitem", "aria-current": due && "step" },
    h(`span.dot.${tone}.${node.actor === "human" ? "person" : "agent"}`, icon(tone === "skip" && node.status !== "skip" ? "wait" : tone)),
    node.about || node.note || node.findings.length || edges.length
      ? fold("details", line, detail, node.findings.length > 0 && !ahead)
      : h("p.line", line));
  step.classList.toggle("joined", edges.some((edge) => !isDetour(edge)));
  step.classList.toggle("skipped", node.status === "skip");
  return step;
}

/** Short arcs take the inner lanes. */
function arcs(edges) {
  const distinct = new Map(edges.filter(isDetour).map((edge) => [`${edge.from} ${edge.to}`, edge]));
  const spans = [...distinct.values()].map(({ from, to }) => ({ top: Math.min(from, to), end: Math.max(from, to), back: to <= from }));
  const placed = [];
  return spans.sort((a, b) => a.end - a.top - (b.end - b.top)).map((span) => {
    const taken = new Set(placed.filter((other) => other.top <= span.end && span.top <= other.end).map((other) => other.lane));
    let lane = 0;
    while (taken.has(lane) && lane < LANES - 1) lane += 1;
    placed.push({ ...span, lane });
    const arc = h(`div.arc.${span.back ? "back" : "onward"}`, { "aria-hidden": "true" });
    arc.style.gridRow = `${span.top + 1} / ${span.end + 1}`;
    arc.style.setProperty("--lane", lane);
    arc.classList.toggle("self", span.top === span.end);
    return arc;
  });
}
