// Makes a passkey if the page's data has `creation`, and else signs with one.

const task = JSON.parse(byId("data").textContent);
const ROWS_IN_A_BLOCK = 200;

function enrolment() {
  let trial = null;
  return {
    verb: "Make a passkey",
    content: h("p", "Use Touch ID, a phone or a security key. Your browser asks twice: to make the passkey, and to try it."),
    note: "gitloop keeps only its public half.",
    done: "Your passkey is ready",
    async act() {
      trial ??= await askServer("created", await createPasskey(task.creation));
      byId("go").textContent = "Try the passkey";
      await askServer("tried", await signWithPasskey(trial));
    },
  };
}

function signing() {
  // The browser lays out only the blocks that are in sight.
  const blocks = [];
  for (let first = 0; first < task.rows.length; first += ROWS_IN_A_BLOCK) {
    blocks.push(h("pre", task.rows.slice(first, first + ROWS_IN_A_BLOCK).join("\n") + "\n"));
  }
  return {
    verb: "Sign",
    content: h("div", { id: "shown", role: "region", "aria-label": "What you sign", tabindex: 0 }, blocks),
    note: "Give a touch only to a command that you ran yourself.",
    done: "Signed",
    act: async () => askServer("signed", await signWithPasskey(task.request)),
  };
}

/** After a failure the person may try again, unless the command has ended. */
async function attempt(act, tone, title) {
  const buttons = [...byId("choices").querySelectorAll("button")];
  for (const button of buttons) button.disabled = true;
  byId("outcome").replaceChildren();
  try {
    await act();
    byId("choices").remove();
    byId("outcome").append(callout(tone, title, h("p", "You can close this tab, and go back to the terminal.")));
  } catch (error) {
    const hint = error.hint && h("p.hint", h("b", "Hint: "), prose(error.hint));
    byId("outcome").append(callout("block", "That did not work", h("p", prose(sentence(error.message))), hint));
    for (const button of buttons) button.disabled = false;
    if (error.rule === "ended") byId("choices").remove();
    else byId("go").focus();
  }
}

const { verb, content, note, done, act } = task.creation ? enrolment() : signing();
const cancel = () => askServer("cancel");
const unattended = h("p", "That is how an agent runs a command. If you did not run it yourself, cancel.");
document.querySelector(".bar").append(themeSwitch());
byId("view").replaceChildren(
  ...[
    heading(task.title),
    factList([["name", task.name], ["repository", task.repository]]),
    !task.at_terminal && callout("wait", "This was not started at a terminal", unattended),
    content,
    h("div", { id: "outcome", role: "status" }),
    h("div", { id: "choices" },
      h("button", { id: "go", type: "button", click: () => attempt(act, "pass", done) }, verb),
      h("button", { id: "cancel", type: "button", click: () => attempt(cancel, "skip", "Cancelled") }, "Cancel"),
      h("p.muted.small", note)),
  ].filter(Boolean),
);
