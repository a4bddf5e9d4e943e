// This clone's batches, as their ledgers and their items have them.

const TASK_TONES = {
  merged: "pass", done: "pass", failed: "block", parked: "wait", "pr-open": "wait", planned: "skip", dropped: "skip",
};

function batchChip(batch) {
  if (batch.findings.length) return chip("block", "Unreadable");
  return batch.finished ? chip("pass", "Finished") : chip("work", "Unfinished");
}

const batchCount = (total) => `${number(total)} ${total === 1 ? "batch" : "batches"}`;

const batchCard = (batch, query) =>
  h("li.card.whole",
    h("div.spread", h("a.name", { href: address("batch", batch.id) }, batch.id), batchChip(batch)),
    h("p.muted", batch.tally ?? batch.findings[0].message),
    batch.tasks && h("p.clamp", batch.tasks.slice(0, 8).map((task) => task.title).join(" \u00b7 ")),
    matchedText(batch, query));

function batchesView() {
  return [
    h("div.title", heading("Batches")),
    report.batches.length
      ? paged("ul.tiles", report.batches, (batch) => batchCard(batch, ""))
      : empty("No batches in this clone",
          h("p", "A batch turns a written plan into parallel tasks that do not collide. Its ledger stays in the clone that ran it."),
          command("gitloop batch start --plan docs/plans/my-plan.md")),
  ];
}

function batchView(batch) {
  const title = h("div.title", heading(`Batch ${batch.id}`), batchChip(batch));
  if (batch.findings.length) return [title, callout("block", "This ledger cannot be read", findingList(batch.findings))];
  const waves = [...Map.groupBy(batch.tasks, (task) => task.wave)].sort(([a], [b]) => a - b);
  const blockers = Map.groupBy(batch.edges, (edge) => edge.to);
  const wave = ([place, tasks]) =>
    h("section.column", h("h3", `Wave ${place} `, h("span.count", number(tasks.length))),
      paged("ul.stack", tasks, (task) => taskCard(task, blockers.get(task.id) ?? []), 12));
  const collision = (edge) =>
    h("li", h("span.tag", edge.grade), h("span", h("b", edge.to), " follows ", h("b", edge.from)), h("span.text.muted", edge.reason));
  const tokens = number(batch.spent) + (batch.budget === null ? "" : ` of ${number(batch.budget)}`);
  return [
    title,
    factList([["tasks", batch.tally], ["base", batch.base], ["tokens", (batch.spent > 0 || batch.budget !== null) && tokens]]),
    callout("work", batch.finished ? "Remove the worktrees that have landed" : "Resume it", command(batch.command)),
    section("Waves", waves.length, paged("div.columns.waves", waves, wave, 12)),
    section("Collisions and dependencies", batch.edges.length,
      batch.edges.length ? paged("ul.rows.collisions", batch.edges, collision) : h("p.muted", "No task has to wait for another.")),
    batch.decisions.length > 0 &&
      section("Decided on the way", batch.decisions.length, paged("ul.rows", batch.decisions, (one) => h("li", h("span.text", prose(one.note)), h("span.tag", one.at)))),
  ];
}

/** Once a task is ready, people act on its item, and the ledger hears of that only when the run next looks. */
function taskCard(task, edges) {
  const item = itemsById.get(task.item);
  const followsItem = item && (item.landed || task.awaitsMerge);
  const hasMovedOn = followsItem && !item.landed && !needsPerson(item);
  const others = edges.slice(0, 5).map((edge) => edge.from).join(", ") + (edges.length > 5 ? ", \u2026" : "");
  return h("li.card",
    h("div.spread",
      item ? h("a.name", { href: address("item", task.item) }, task.id) : h("b.name", task.id),
      h("span.chips", followsItem ? itemChips(item) : chip(TASK_TONES[task.state] ?? "work", sentence(task.state)))),
    h("p.text", task.title),
    h("p.muted", hasMovedOn ? reason(item) : prose(task.standing), item?.landing && [", as ", h("code", shortCommit(item.landing.commit))]),
    h("p.chips", h("span.tag", `${task.tier} \u00d7 ${task.depth}`), others && h("span.tag", `after ${others}`)),
    task.command && command(task.command),
    followsItem && needsPerson(item) && command(item.command),
    task.note.includes("\n") && fold("details.small", "The whole note", () => h("p.text", task.note)),
    task.files.length > 0 && fileFold(count(task.files.length, "file"), task.files));
}
