// The dialog in which the decisions are made and signed, and the last screen.

const SIGNING = {
  passkey: { button: "Sign with passkey", before: "Your browser will ask for your passkey.", during: "Waiting for your passkey\u2026" },
  key: { button: "Sign", before: "Your SSH key signs. If it has a passphrase, the terminal asks for it.", during: "Signing. Give your passphrase in the terminal, or touch your security key." },
  off: { button: "Record", before: "Signatures are off here, so the record names you and proves nothing.", during: "Recording\u2026" },
}[session.signing];

function decisionForm(item, index, { isOneOfSeveral, visit }) {
  const { review, draft } = item;
  const edit = (change) => (event) => {
    change(event.target);
    drafts.changed();
  };
  const option = (choice, tone, label) => {
    const input = h("input", { type: "radio", name: `choice-${index}`, value: choice, change: edit(() => (draft.choice = choice)) });
    input.checked = draft.choice === choice;
    input.disabled = choice === "approve" && Boolean(review.cannotApprove);
    return h(`label.option.${tone}`, input, label);
  };
  const message = h("textarea", { rows: isOneOfSeveral ? 2 : 3, "aria-label": "Message", placeholder: review.prompt, input: edit(({ value }) => (draft.message = value)) });
  message.value = draft.message;
  const comment = (one) => {
    const entry = item.entries.find((candidate) => candidate.comments.includes(one));
    return h("li", h("button.link", { type: "button", click: () => visit(item, entry, one) }, shownCode(entry?.file.path ?? one.path), ` ${placeOf(one)}`), h("p.text", one.text));
  };
  const comments = writtenComments(draft);
  const unshown = item.toRead.filter((entry) => entry.file.fold).length;
  return h("fieldset.decision",
    h("legend", h("b", shownText(review.title)), " ", h("span.muted", review.gate, " \u00b7 ", h("code", review.commit.slice(0, 10)))),
    h("div.options", option("approve", "pass", review.verb), review.canReject && option("reject", "back", "Ask for changes"), isOneOfSeveral && option("", "skip", "Not now")),
    review.cannotApprove && h("p.muted.small", prose(sentence(review.cannotApprove)), "."),
    review.choices.length > 0 && h("p.skips", `It skips ${draft.skip.join(", ") || "no phase"}.`),
    message,
    comments.length > 0 && h("ul.written", comments.map(comment)),
    h("p.muted.small",
      item.unseen > 0 && `${number(item.unseen)} of ${count(item.toRead.length, "file")} not marked as seen. `,
      unshown > 0 && `${count(unshown, "file")} not shown, and signed all the same.`));
}

/** `show(item)` turns the page to an item. */
function openFinish(items, current, show) {
  const dialog = byId("finish");
  const isOneOfSeveral = items.length > 1;
  const status = h("div.status", { role: "status" });
  const sign = h("button.primary", { id: "sign", type: "button", click: submit });
  const next = items.find((item) => item !== current && !item.draft.choice);
  const turnTo = (item) => {
    dialog.close();
    show(item);
  };
  const visit = (item, entry, { line, removed }) => {
    turnTo(item);
    entry?.visitLine(line, removed);
  };

  function drawButton() {
    const decided = items.filter((item) => item.draft.choice).length;
    sign.disabled = !decided;
    sign.textContent = SIGNING.button + (isOneOfSeveral ? ` (${decided} of ${items.length})` : "");
  }

  async function submit() {
    if (sign.matches(":disabled")) return;
    fields.disabled = true;
    status.replaceChildren(h("p.working", SIGNING.during));
    try {
      await drafts.sending;
      const { ticket, passkey } = await askServer("prepare", { drafts: drafts.all });
      const assertion = passkey && (await signWithPasskey(passkey));
      showOutcomes(await askServer("conclude", { ticket, assertion }));
    } catch (error) {
      const findings = error.findings?.length ? error.findings : [error];
      status.replaceChildren(callout("block", "That did not go through",
        findings.map(({ message, hint, path, line }) => [h("p.text", line ? [`${path}:${line}: `, prose(message)] : prose(message)), hint && h("p.hint", h("b", "Hint: "), prose(hint))]),
        h("p.small", "Your comments are kept, here and for the next time that you run the review.")));
      fields.disabled = false;
      sign.focus();
    }
  }

  const fields = h("fieldset", { change: drawButton, keydown: (press) => isSubmit(press) && submit() },
    h("div.decisions", items.map((item, index) => decisionForm(item, index, { isOneOfSeveral, visit }))),
    h("div.signing",
      status,
      h("p.muted.small", SIGNING.before, session.push ? " The record is then committed and pushed." : " The record is then committed on its branch."),
      h("div.buttons",
        h("button.quiet", { id: "leave", type: "button", click: leave }, "Leave without deciding"),
        h("button", { id: "keep-reading", type: "button", click: () => dialog.close() }, "Keep reading"),
        next && h("button", { id: "next-item", type: "button", click: () => turnTo(next) }, "Next item"),
        sign)));
  dialog.oncancel = () => !fields.disabled;
  dialog.replaceChildren(h("h2", { id: "finish-title" }, "Finish your review"), fields);
  drawButton();
  dialog.showModal();
  dialog.querySelectorAll(".decision")[items.indexOf(current)].querySelector(current.draft.choice ? "textarea" : "input:enabled").focus();
}

async function leave() {
  try {
    await drafts.sending;
    await askServer("leave");
    lastScreen("skip", "You left without deciding", h("p", "Nothing was signed. Your comments and marks are kept for the next time that you run the review."));
  } catch (error) {
    byId("finish").close();
    showTrouble(error);
  }
}

function showOutcomes({ outcomes, undecided }) {
  const outcome = ({ title, approves, label, lines, push, findings }) =>
    h("li",
      h("div.spread", h("b", shownText(title)), chip(approves ? "pass" : "back", label)),
      lines.map((line) => h("p.muted", prose(sentence(line)), ".")),
      findings.length > 0 && findingList(findings),
      push && [h("p", "It is only in this clone. To push it:"), command(push)]);
  const needsMore = outcomes.some((one) => one.findings.length);
  const done = session.signing === "off" ? "recorded" : "signed";
  lastScreen(needsMore ? "wait" : "pass", `Your review is ${done}${needsMore ? ", but not pushed" : ""}`,
    h("ul.outcomes", outcomes.map(outcome)),
    undecided > 0 && h("p", `${count(undecided, "item")} still ${undecided === 1 ? "waits" : "wait"} for you.`));
}

function lastScreen(tone, title, ...children) {
  drafts.forget();
  loader.views = [];
  byId("finish").close();
  byId("trouble").remove();
  byId("tools").replaceChildren(byId("theme"));
  byId("frame").replaceWith(h("main.last", h(`div.seal.${tone}`, icon(tone)), heading(title), children, h("p.muted", "The command has ended. You can close this tab.")));
  document.title = `${title} \u00b7 gitloop`;
  document.querySelector("h1").focus();
}
