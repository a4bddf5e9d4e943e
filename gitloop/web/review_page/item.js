// All that is shown of one review.

const RESULT_WORDS = { pass: "Passed", block: "Failed", wait: "No result", skip: "Skipped" };
const DECIDED = { approve: "approved it", reject: "asked for changes", attest: "attested it", cycle: "reviewed it" };

class ReviewedItem {
  constructor(review, draft, decide) {
    Object.assign(this, { review, draft, decide, groups: [] });
    draft.comments = writtenComments(draft);
    const { since, documents, code } = review;
    const commentsChanged = () => this.entries.forEach((entry) => entry.drawComments());
    const group = (title, files, isAside) => {
      const entries = files.map((file) => new FileEntry(file, draft, { isAside, commentsChanged }));
      if (entries.length) this.groups.push({ title, entries, isAside });
      return entries;
    };
    this.changed = since && group("Changed since", since.files, false);
    const isAside = Boolean(since?.restWasRead && since.files.length);
    this.documents = group("Documents", documents, isAside);
    this.code = code && group("Code", code, isAside);
    this.entries = this.groups.flatMap((one) => one.entries);
    this.toRead = this.entries.filter((entry) => !entry.isAside);
    this.element = this.draw();
  }

  get unseen() {
    return this.toRead.filter((entry) => !entry.seen).length;
  }

  draw() {
    const { review } = this;
    const goals = review.brief.filter(({ topic }) => topic === "goal");
    const asked = review.brief.filter(({ topic }) => topic !== "goal");
    return h("div.reviewed",
      h("div.title", h("h1", { tabindex: -1 }, shownText(review.title)), chip("wait", review.gate)),
      h("p.where.muted", shownCode(review.branch), " at ", h("code", review.commit.slice(0, 10))),
      goals.map(({ text }) => h("p.goal.text", shownLines(text))),
      asked.length > 0 && this.drawTopics(asked),
      review.choices.length > 0 && this.drawPhases(),
      review.details.length > 0 && h("ul.details", review.details.map((line) => h("li.text", shownLines(line)))),
      review.notices.length > 0 && callout("wait", "Before you decide", findingList(review.notices)),
      review.tasks.map((task) => this.drawTask(task)),
      this.drawResults(review.results, "Results"),
      this.drawObjections(),
      this.changed && this.drawSince(),
      this.drawWhole(),
      this.drawEnd());
  }

  drawPhases() {
    const { draft, review } = this;
    const phase = ({ id, description }) => {
      const change = ({ target }) => {
        draft.skip = draft.skip.filter((other) => other !== id).concat(target.checked ? [] : [id]);
        drafts.changed();
      };
      const box = Object.assign(h("input", { type: "checkbox", value: id, change }), { checked: !draft.skip.includes(id) });
      return h("label", box, h("b", id), h("span.muted", shownText(description)));
    };
    return section("The phases that you may leave out", null, h("div.phases", review.choices.map(phase)));
  }

  drawTopics(topics) {
    return h("dl.asked", topics.map(({ topic, text }) => h("div", h("dt", sentence(topic)), h("dd.text", shownLines(text)))));
  }

  drawTask({ title, goal, remarks }) {
    return [
      h("h2.task-title", "Task ", shownText(title)),
      remarks.length > 0 && this.drawTopics(remarks),
      this.drawResults(goal, "The task's goal"),
    ];
  }

  drawResults(results, label) {
    const result = ({ name, status, text }) => {
      const summary = [chip(status, RESULT_WORDS[status]), h("b", shownText(name)), h("span.muted.first-line", shownProse(text[0]))];
      if (text.length === 1) return h("div.result", h("div", summary));
      return fold("details.result", summary, () => h("pre.text", shownLines(text.slice(1))), status === "block");
    };
    return results.length > 0 && h("section.results", { "aria-label": label }, results.map(result));
  }

  drawObjections() {
    const remark = (comment) => {
      const entry = this.entries.find(({ file }) => file.earlier.some((one) => one.id === comment.id));
      const now = entry?.file.earlier.find((one) => one.id === comment.id);
      const place = [shownCode(comment.path), h("span", ` ${placeOf(comment)}`)];
      const link = entry && h("button.link", { type: "button", click: () => entry.visitLine(now.line, now.removed) }, place);
      const isUnchanged = now && now.removed === comment.removed;
      return h("li",
        h("div.spread", link || h("p.muted", place), now && h("span.tag", isUnchanged ? "line unchanged" : "line changed")),
        !entry && comment.quote && h("blockquote", shownCode(comment.quote)),
        h("p.text", shownLines(comment.text)));
    };
    const objection = ({ who, where, text, comments, isOpen, isAnsweredByThis }) =>
      h(`div.objection${isOpen ? ".is-open" : ""}`,
        h("div.comment-head", avatar(who), h("b", shownText(who)), h("span.muted", shownText(where)),
          isAnsweredByThis && h("span.muted.aside-note", "Your approval would answer it")),
        h("p.text", shownLines(text)),
        comments.length > 0 && paged("ul", comments, remark, 3));
    const open = this.review.objections.filter((one) => one.isOpen);
    const answered = this.review.objections.filter((one) => !one.isOpen);
    return [
      open.length > 0 && section("Open objections", open.length, h("div.stack", open.map(objection))),
      answered.length > 0 && fold("details.minor", count(answered.length, "answered objection"), () => h("div.stack", answered.map(objection))),
    ];
  }

  drawSince() {
    const { who, kind, time } = this.review.since;
    return h("section.since",
      this.filesHeading(["Since ", shownText(who), ` ${DECIDED[kind] ?? "last decided"}`], this.changed, when(time)),
      this.changed.length ? filesOf(this.changed) : h("p.nothing", "Nothing has changed since then."));
  }

  drawWhole() {
    const { bookkeeping } = this.review;
    const whole = [
      this.documents.length > 0 && h("section.documents", this.filesHeading("Documents", this.documents), filesOf(this.documents)),
      this.code && h("section.code", this.filesHeading("Code", this.code), this.code.length ? filesOf(this.code) : h("p.nothing", "No code is changed.")),
      bookkeeping.length > 0 && fold("details.minor", `${count(bookkeeping.length, "file")} of gitloop's own ${bookkeeping.length === 1 ? "is" : "are"} signed too`,
        () => h("ul", bookkeeping.map((path) => h("li", shownCode(path))))),
    ];
    const aside = this.entries.filter((entry) => entry.isAside);
    if (!aside.length) return whole;
    const toggle = ({ target }) => target.open && aside.forEach((entry) => entry.view.setOpen(!entry.seen));
    return h("details.whole", { toggle }, h("summary", h("b", "The whole change"), h("span.muted", ` ${count(aside.length, "file")}. Your decision covers all of it.`)), whole);
  }

  filesHeading(title, entries, ...more) {
    const files = entries.map((entry) => entry.file).filter((file) => !file.isDocument);
    const total = (key) => files.reduce((sum, file) => sum + file[key], 0);
    const folded = entries.filter((entry) => entry.file.fold).length;
    return h("div.files-heading",
      h("h2", title, " ", h("span.count", number(entries.length))),
      lineCounts({ added: total("added"), removed: total("removed") }),
      folded > 0 && chip("wait", `${number(folded)} not shown`),
      more);
  }

  drawEnd() {
    const button = (selector, choice, ...label) => h(selector, { type: "button", click: () => this.decide(choice) }, label);
    return h("section.end",
      h("h2", "Your decision"),
      h("div.buttons",
        this.review.canReject && button("button.ask-for-changes", "reject", "Ask for changes\u2026"),
        !this.review.cannotApprove && button("button.primary.approve", "approve", icon("pass"), `${this.review.verb}\u2026`)));
  }
}

const shownProse = (shown) => [shown].flat().map((piece, index) => (index % 2 ? hiddenMark(piece) : prose(piece)));
const filesOf = (entries) => h("div", entries.map((entry) => entry.view.element));
