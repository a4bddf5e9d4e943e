// Comments on lines: the reviewer's own, which are kept as they are typed, and those of earlier decisions.

const isSubmit = (press) => press.key === "Enter" && (press.ctrlKey || press.metaKey);
const SUBMIT_KEYS = navigator.platform.startsWith("Mac") ? "\u2318 Enter" : "Ctrl Enter";
const avatar = (name) => h("span.avatar", { "aria-hidden": "true" }, [...shownString(name)][0]?.toUpperCase());
const placeOf = ({ line, removed }) => `${removed ? "removed line" : "line"} ${line}`;

function earlierComment({ who, text }) {
  return h("div.comment.earlier", h("div.comment-head", avatar(who), h("b", shownText(who)), h("span.tag", "earlier")), h("p.text", shownLines(text)));
}

class CommentBox {
  /** `remove()` takes the comment out of the draft, and `leave()` gives the keyboard back to its line. */
  constructor(comment, { remove, leave }) {
    Object.assign(this, { comment, remove, leave, element: h("div.comment") });
    this.show();
  }

  head(...buttons) {
    return h("div.comment-head", avatar(session.signer), h("b", shownText(session.signer)), h("span.muted", `on ${placeOf(this.comment)}`), h("span.comment-buttons", buttons));
  }

  show() {
    const button = (label, click) => h("button.quiet", { type: "button", click }, label);
    this.element.classList.remove("editing");
    this.element.replaceChildren(this.head(button("Edit", () => this.edit()), button("Delete", () => this.delete())), h("p.text", this.comment.text));
  }

  edit() {
    if (this.element.classList.contains("editing")) return this.element.querySelector("textarea").focus();
    const before = this.comment.text;
    const input = () => {
      this.comment.text = area.value;
      drafts.changed();
    };
    const keydown = (press) => {
      if (press.isComposing || !(isSubmit(press) || press.key === "Escape")) return;
      press.preventDefault();
      this.close();
    };
    const cancel = () => {
      this.comment.text = before;
      drafts.changed();
      this.close();
    };
    const area = h("textarea", { rows: 3, "aria-label": `Comment on ${placeOf(this.comment)}`, placeholder: "What should change here, and why?", input, keydown });
    area.value = before;
    this.element.classList.add("editing");
    this.element.replaceChildren(this.head(), area,
      h("div.buttons",
        h("span.muted.small", "It is signed with your decision."),
        h("button", { type: "button", click: cancel }, "Cancel"),
        h("button.primary", { type: "button", title: SUBMIT_KEYS, click: () => this.close() }, "Done")));
    area.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  close() {
    if (!this.comment.text.trim()) return this.delete();
    this.show();
    this.leave();
  }

  delete() {
    this.remove();
    this.leave();
  }
}
