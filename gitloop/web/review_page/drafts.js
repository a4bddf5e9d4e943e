// What the reviewer has written and marked. The command keeps it for the next run, and this tab keeps it for a reload.

const session = JSON.parse(byId("data").textContent);

const drafts = {
  /** For each review: `{message, comments, seen, skip, choice}`. */
  all: [],
  listeners: [],
  unsent: false,
  sending: null,
  storageKey: `gitloop-review ${location.pathname}`,

  async load() {
    const inTab = withStorage(() => sessionStorage.getItem(this.storageKey));
    this.all = inTab ? JSON.parse(inTab) : (await askServer("drafts")).drafts;
    if (inTab) this.changed();
  },

  changed() {
    withStorage(() => sessionStorage.setItem(this.storageKey, JSON.stringify(this.all)));
    for (const listener of this.listeners) listener();
    this.unsent = true;
    this.sending ??= this.send();
  },

  async send() {
    try {
      while (this.unsent) {
        this.unsent = false;
        await askServer("keep", { drafts: this.all });
      }
    } catch (error) {
      showTrouble(error);
    }
    this.sending = null;
  },

  forget() {
    withStorage(() => sessionStorage.removeItem(this.storageKey));
  },
};

const writtenComments = (draft) => draft.comments.filter((comment) => comment.text.trim());

function showTrouble(error) {
  const dismiss = h("button", { type: "button", click: () => (byId("trouble").hidden = true) }, "Dismiss");
  byId("trouble").replaceChildren(h("span", prose(sentence(error.message)), ". ", error.hint && [prose(sentence(error.hint)), "."]), dismiss);
  byId("trouble").hidden = false;
}
