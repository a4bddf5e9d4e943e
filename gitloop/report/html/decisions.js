// People's decisions, and a cycle's feedback. decisions.py says what each decision is worth.

const STANDINGS = {
  current: ["pass", "Current"],
  counted: ["pass", "Counted"],
  stale: ["block", "Stale", "What it was bound to changed after it."],
  untrusted: ["block", "Untrusted"],
  superseded: ["skip", "Superseded", "A later decision replaced it."],
  unanswered: ["back", "Unanswered"],
  answered: ["skip", "Answered", "A later approval answered it."],
  delegated: ["wait", "Delegated", "No person has read this change."],
  inert: ["skip", "Not counted"],
  recorded: ["skip", "Recorded"],
  unjudged: ["skip", "Not judged"],
};
const DEEDS = { approve: "approved", reject: "asked for changes at", attest: "attested", force: "forced the pointer to", delegation: "delegated" };
const THREAD_TONES = { open: "block", rejected: "block", actioned: "work", "wont-fix": "wait", deadlocked: "wait", resolved: "pass" };

function decisionCard(item, decision) {
  const [tone, label, meaning] = STANDINGS[decision.state];
  const isPast = decision.state === "stale" && !holdsUp(item, decision);
  const gate = decision.state === "stale" && item.nodes.find((node) => node.id === decision.node);
  const edits = gate ? gate.findings.filter((finding) => finding.rule === "stale-approval") : [];
  const why = decision.doubt ? sentence(decision.doubt) : edits.length === 1 ? edits[0].message : meaning;
  const { comments } = decision;
  const isSignOff = decision.kind === "approve" && item.loop === "pdlc-adhoc-loop";
  const deed = isSignOff ? " signed it off" : [` ${DEEDS[decision.kind]} `, h("code", decision.node)];
  return h("li.card.approval",
    h("div.spread", h("p", h("b", decision.signer), deed), chip(isPast ? "skip" : tone, label)),
    h("p.small.muted", when(decision.at), decision.how && [" \u00b7 ", h("span.how", `signed with a ${decision.how}`)]),
    decision.comment && decision.comment !== item.goal && h("blockquote.text", decision.comment),
    why && h("p.muted", prose(why)),
    comments.length > 0 && fold("details.small", count(comments.length, "line comment"), () => commentList(comments)),
    decision.bound.length > 0 && fileFold(`Bound to ${count(decision.bound.length, "file")}`, decision.bound));
}

const commentList = (comments) =>
  paged("ul.comments", comments, ({ path, line, text, removed, quote }) =>
    h("li.line-comment",
      h("p.place", h("code", `${path}:${line}`), removed && h("span.tag", "a removed line")),
      quote && h("pre.quoted", quote),
      h("p.text", text)));

const rejectionCallout = (decision) =>
  callout("back", `${decision.signer} asked for changes at ${decision.node}`,
    decision.comment && h("blockquote.text", decision.comment),
    decision.comments.length > 0 && commentList(decision.comments),
    h("p.small", when(decision.at)));

/** A person's move has their name. An agent's or a validator's has only its stage. */
const mover = ({ signer, stage }) => signer ?? stage;

function threadCard(thread) {
  const [opening, ...replies] = thread.history.toReversed();
  const reply = (move) =>
    h("li",
      h("div.spread", h("span", h("b", sentence(move.state)), ` by ${mover(move)}`), when(move.timestamp)),
      move.reason && h("blockquote.text", move.reason));
  return h("li.card.thread",
    h("div.spread", h("p.place", h("code", thread.file), h("span.tag", thread.tag)),
      thread.waived ? chip("skip", "Waived") : chip(THREAD_TONES[thread.state], sentence(thread.state))),
    h("p.text", thread.text),
    h("p.small.muted", h("b.author", mover(opening)), " \u00b7 ", when(opening.timestamp), " \u00b7 ", h("code.thread-id", thread.id)),
    replies.length > 0 && paged("ol.history", replies, reply));
}
