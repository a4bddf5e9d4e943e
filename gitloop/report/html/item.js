// One item's page.

function itemView(item) {
  const batch = batchOf(item);
  const facts = [
    ["loop", item.loop], ["phase", !item.landed && item.phase], ["branch", item.branch],
    ["batch", batch && h("a", { href: address("batch", batch.id) }, batch.id)], ...item.brief,
  ];
  return [
    h("div.title", heading(item.id), h("p.chips", itemChips(item)), sourceJumps(item)),
    item.goal && h("p.goal.text", item.goal),
    factList(facts),
    rejections(item).toReversed().map(rejectionCallout),
    item.failedTests && testsCallout(item.failedTests),
    item.landed ? landingCallout(item) : nextStep(item),
    item.copies > 1 && copiesCallout(item),
    item.faults.length > 0 && callout("block", "Part of this item cannot be read", findingList(item.faults)),
    item.notices.length > 0 && callout("skip", "Notices", findingList(item.notices)),
    (item.nodes.length > 0 || item.landed) && panes(item),
    diffSection(item),
    specSection(item),
  ];
}

function panes(item) {
  const events = [...item.history, ...item.stages].filter((entry) => entry.type !== "completion" && entry.outcome !== "skipped");
  events.sort((a, b) => a.at.localeCompare(b.at)).reverse();
  const threads = item.feedback.toSorted((a, b) => isSettled(a) - isSettled(b));
  const decided = [
    threads.length > 0 && section("Feedback", threads.length, paged("ul.stack", threads, threadCard)),
    section("Decisions", item.approvals.length,
      item.approvals.length ? paged("ul.stack", item.approvals.toReversed(), (one) => decisionCard(item, one)) : h("p.muted", "No approval or rejection yet.")),
  ];
  const tellsMore = events.some((entry) => !item.approvals.some((decision) => decision.id === entry.id));
  const happened = tellsMore && section("History", events.length, paged("ol.history", events, event, 8));
  if (item.landed) return h("div.panes", h("div", decided), happened);
  return h("div.panes", section("Gates", null, h("div.card", graphView(item))), h("div", decided, happened));
}

const testsCallout = ({ summary, output, at }) =>
  callout("block", "The tests failed on this code",
    h("p", prose(summary), " \u00b7 ", when(at)),
    output && h("pre.output", output));

const copiesCallout = (item) =>
  callout("wait", "Another branch has a different copy of this item",
    report.items
      .filter((other) => other.id === item.id && other !== item)
      .map((other) => h("p", h("a", { href: address("item", other.key) }, other.branch))));

function nextStep(item) {
  if (item.findings.length) return callout("block", "This item cannot be read", findingList(item.findings));
  if (!item.command) return false;
  const node = dueNode(item);
  const [tone, who] = needsPerson(item) ? ["wait", "A person"] : ["work", "An agent"];
  const place = node.stage ?? node.id;
  if (item.troubles.includes("blocked")) {
    return callout("stop", `Blocked at ${place}: ${who.toLowerCase()} is next`, findingList(node.findings), command(item.command));
  }
  // The callouts above have said these.
  const finding = node.findings.find(({ rule }) => rule !== "changes-requested" && !(rule === "stale-tests" && item.failedTests));
  return callout(tone, `${who} is next, at ${place}`, finding && h("p.clamp", prose(finding.message)), command(item.command));
}

function landingCallout(item) {
  const { landing } = item;
  if (!landing) return callout("pass", `Landed on ${report.base}`);
  const [tone, grounds] = groundsForLanding(item);
  return callout(tone, `Landed on ${report.base}`,
    h("p.landing", h("code", { title: landing.commit }, shortCommit(landing.commit)), " ", h("b", landing.subject), " \u00b7 ", when(landing.at)),
    h("p.grounds", prose(grounds)));
}

function groundsForLanding(item) {
  const closing = item.approvals.filter((decision) => decision.node === item.closingGate);
  const signers = (state) => [...new Set(closing.filter((one) => one.state === state).map((one) => one.signer))].join(" and ");
  if (item.approvals.some((decision) => decision.state === "unjudged")) return ["skip", "Its decisions could not be judged."];
  if (signers("counted")) return ["pass", `Approved by ${signers("counted")}.`];
  if (signers("delegated")) return ["wait", `No person read the change: ${signers("delegated")} delegated it.`];
  if (item.skipped) return ["wait", `Its approval was ${item.skipped}`];
  return ["block", "No approval counted when it landed. `gitloop audit` checks what reached the base."];
}

function event(entry) {
  const what = {
    record: () => [h("b", entry.signer), `: ${entry.kind}`, entry.node && ` at ${entry.node}`, !entry.trusted && [" ", chip("block", "Untrusted")]],
    transition: () => [entry.from ? `${entry.from} \u2192 ${entry.to}` : entry.to, " ", h("span.tag", entry.outcome)],
    stage: () => [h("b", entry.stage), " ended"],
  };
  return h("li", h("p", what[entry.type]()), h("p.small", when(entry.at)), entry.comment && h("blockquote.text", entry.comment));
}
