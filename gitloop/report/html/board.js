// The board: what waits on a person, then the items in flight by phase, then those that are over.

const OVER = ["archived", "landed"];

function boardView(query) {
  const problems = report.problems.length > 0 && callout("block", "Some branches cannot be read", findingList(report.problems));
  const branches = report.withoutItems.filter(({ branch }) => wordsOf(query).every((word) => branch.toLowerCase().includes(word)));
  const unclaimed = branches.length > 0 && section("Branches with no item", branches.length, paged("ul.rows.branches", branches, branchRow, 3));
  if (!report.items.length && !query) return [heading("Board"), problems, unclaimed, welcome()];
  const [items, batches] = [matching(report.items, query), query ? matching(report.batches, query) : []];
  const groups = Map.groupBy(items, (item) => item.group);
  const phases = [...groups.keys()].filter((name) => !OVER.includes(name));
  phases.sort((a, b) => report.groups.indexOf(a) - report.groups.indexOf(b));
  const waiting = items.filter(needsPerson).sort((a, b) => (a.since ?? "").localeCompare(b.since ?? ""));
  const inFlight = phases.flatMap((name) => groups.get(name));
  const summary = query
    ? `${number(items.length)} of ${count(report.items.length, "item")}${batches.length ? ` and ${batchCount(batches.length)}` : ""} match \u201c${query}\u201d`
    : `${number(waiting.length)} waiting on a person \u00b7 ${number(inFlight.length)} in flight \u00b7 ${number(groups.get("landed")?.length ?? 0)} landed`;
  const title = h("div.title", heading("Board"), h("p.muted.summary", summary));
  if (!items.length && !batches.length && !unclaimed) {
    return [title, empty("No item matches", h("p", "Search looks at names, goals, people, comments, replies, findings, file names, commits and batches."), h("a", { href: "#/" }, "Show every item"))];
  }
  const column = (name) =>
    h("section.column",
      h("h3", sentence(name.replaceAll("-", " ")), " ", h("span.count", number(groups.get(name).length))),
      paged("ul.stack", groups.get(name).toSorted((a, b) => needsPerson(b) - needsPerson(a)), (item) => card(item, query), 8));
  const over = (name) =>
    fold("details.over", h("h2", sentence(name), " ", h("span.count", number(groups.get(name).length))),
      () => paged("ul.rows", groups.get(name).toSorted(latestFirst), (item) => overRow(item, query), 50), Boolean(query));
  return [
    title,
    problems,
    waiting.length
      ? section("Waiting on a person", waiting.length, paged("ul.rows.asks", waiting, ask, 6))
      : !query && h("p.calm", chip("pass", "Nothing waits on a person")),
    inFlight.length > 0 && section("In flight", inFlight.length, h("div.columns", phases.map(column))),
    unclaimed,
    OVER.filter((name) => groups.has(name)).map(over),
    batches.length > 0 && section("Batches", batches.length, paged("ul.tiles", batches, (batch) => batchCard(batch, query))),
  ];
}

const lastSeen = (item) => item.landing?.at ?? item.history.at(-1)?.at ?? "";
const latestFirst = (a, b) => lastSeen(b).localeCompare(lastSeen(a));
const itemLink = (item) => h("a.name", { href: address("item", item.key) }, item.id);
const copyTag = (item) => item.copies > 1 && h("span.tag", item.branch);

function ask(item) {
  const node = dueNode(item);
  const rejection = rejections(item).findLast((decision) => decision.node === item.due);
  const why = rejection ? `Handed back after ${rejection.signer} asked for changes` : (node?.findings[0]?.message ?? node?.about);
  return h("li",
    h("div",
      h("p.chips", itemLink(item), copyTag(item), chip("wait", item.due), item.goal && h("span.clamp", item.goal)),
      why && h("p.muted.clamp", prose(why))),
    command(item.command));
}

const branchRow = ({ branch, command: line }) => h("li", h("div", h("b", branch), h("p.muted", "Its change needs a sign-off.")), command(line));

function card(item, query) {
  const gates = item.nodes.filter((node) => node.walked && !node.terminal && node.status !== "skip");
  const passed = gates.filter((node) => node.status === "pass").length;
  const bar = h("span");
  bar.style.width = `${(100 * passed) / (gates.length || 1)}%`;
  const marks = new Set(item.approvals.filter((one) => holdsUp(item, one)).map((one) => one.state));
  const open = item.feedback.filter((thread) => !isSettled(thread)).length;
  return h("li.card.whole",
    itemLink(item),
    h("p.muted.clamp", item.goal),
    h("p.chips",
      itemChips(item),
      copyTag(item),
      marks.has("stale") && chip("block", "Stale approval"),
      marks.has("untrusted") && chip("block", "Untrusted record"),
      item.approvals.some((one) => one.state === "delegated") && chip("wait", "Delegated"),
      open > 0 && h("span.chip.skip", `${number(open)} open feedback`)),
    h("p.small.clamp.reason", reason(item)),
    matchedText(item, query),
    gates.length > 0 && [
      h("div.meter", { "aria-hidden": "true" }, bar),
      h("p.spread.small.muted", h("span", dueNode(item)?.stage ?? item.due), h("span", `${passed} of ${gates.length} gates`)),
    ]);
}

const overRow = (item, query) =>
  h("li",
    itemLink(item),
    h("span.muted.clamp", item.goal),
    item.landing && h("code.muted", shortCommit(item.landing.commit)),
    lastSeen(item) && when(lastSeen(item)),
    matchedText(item, query));

function welcome() {
  return empty("No work items yet",
    h("p", "Each piece of work gets a card here, with its gates, its approvals and whatever waits on a person."),
    !report.policy.adopted && [h("p", "Set this repository up, and commit:"), command("gitloop init --new-key")],
    h("p", "Start an item:"), command('gitloop start my-feature --goal "What it is for"'),
    h("p", "Or sign off a small change that is staged:"), command('gitloop signoff -m "Why"'),
    h("p", "Then run ", h("code", "gitloop report"), " again."));
}
