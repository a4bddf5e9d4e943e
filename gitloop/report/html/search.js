// Search looks at all that an item's or a batch's page says, but for the lines of its files and its gates' stock text.

const searched = new Map();

function itemTexts(item) {
  const findings = [...item.findings, ...item.faults, ...item.notices, ...(dueNode(item)?.findings ?? [])];
  const files = [...(item.spec.files ?? []), ...(item.diff.files ?? [])];
  return [
    item.id, item.goal, item.group, item.standing, item.loop, item.due, item.branch,
    item.troubles.map((trouble) => TROUBLES[trouble][1]),
    item.brief.map(([, text]) => text),
    item.approvals.map((one) => [one.signer, one.comment, one.comments.map(({ path, text }) => [text, path]), one.bound, one.how]),
    item.feedback.map((one) => [one.text, one.file, one.tag, one.id, one.history.map((move) => [move.reason, move.signer, move.stage])]),
    [...item.history, ...item.stages].map((one) => [one.signer, one.comment, one.id]),
    findings.map((one) => [one.rule, one.message, one.path]),
    item.failedTests?.summary, item.failedTests?.output,
    item.landing?.commit, item.landing?.subject,
    files.map((file) => shownString(file.path)),
    batchOf(item)?.id,
  ];
}

const batchTexts = (batch) => [
  batch.id, batch.tally,
  batch.findings.map((one) => [one.rule, one.message]),
  batch.tasks?.map((task) => [task.id, task.item, task.title, task.standing, task.note, task.files]),
  batch.edges?.map((edge) => edge.reason),
  batch.decisions?.map((one) => one.note),
];

/** The text of an item or a batch, as it is and in lower case. */
function searchable(subject) {
  if (!searched.has(subject)) {
    const text = ("nodes" in subject ? itemTexts(subject) : batchTexts(subject)).flat(Infinity).filter(Boolean).join("\n");
    searched.set(subject, { text, lowered: text.toLowerCase() });
  }
  return searched.get(subject);
}

const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

function matching(subjects, query) {
  const words = wordsOf(query);
  return subjects.filter((subject) => words.every((word) => searchable(subject).lowered.includes(word)));
}

/** Where a word was found, if its card would not show that. */
function matchedText(subject, query) {
  const onCard = `${subject.id} ${subject.goal ?? ""}`.toLowerCase();
  const word = wordsOf(query).find((one) => !onCard.includes(one));
  const line = word && searchable(subject).text.split("\n").find((one) => one.toLowerCase().includes(word));
  if (!line) return false;
  const start = line.toLowerCase().indexOf(word);
  const before = start > 30 ? `\u2026${line.slice(start - 30, start)}` : line.slice(0, start);
  return h("p.small.muted.clamp.matched", before, h("mark", line.slice(start, start + word.length)), line.slice(start + word.length));
}
