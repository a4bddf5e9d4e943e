// Puts the page together. The address names the item that is shown: #2 is the second.

const app = {
  items: [],
  item: null,
  progress: h("span.progress"),
  itemRows: h("div.item-list"),
  finishButton: h("button.primary", { id: "open-finish", type: "button", click: () => app.finish() }),

  async start() {
    byId("repository").append(h("span", shownText(session.repository)));
    const keys = h("button", { id: "show-keys", type: "button", title: "Keys", "aria-label": "Keys", click: showKeys }, "?");
    byId("tools").append(this.progress, layoutSwitch((split) => this.chooseLayout(split)), keys, themeSwitch(), this.finishButton);
    setDiffLayout(JSON.parse(withStorage(() => sessionStorage.getItem("gitloop-split"))) ?? session.split);
    await drafts.load();
    this.items = session.reviews.map((review, index) => new ReviewedItem(review, drafts.all[index], (choice) => this.finish(choice)));
    drafts.listeners.push(() => this.drawProgress());
    this.show(this.items[location.hash.slice(1) - 1] ?? this.items[0]);
  },

  show(item) {
    if (item === this.item) return;
    this.item = item;
    if (this.items.length > 1) history.replaceState(null, "", `#${this.items.indexOf(item) + 1}`);
    document.title = `${shownString(item.review.title)} \u00b7 review \u00b7 gitloop`;
    byId("view").replaceChildren(item.element);
    byId("side").replaceChildren(this.itemRows, fileList(item));
    this.drawProgress();
    scrollTo(0, 0);
    item.element.querySelector("h1").focus({ preventScroll: true });
    loader.views = item.entries.map((entry) => entry.view);
    // The first file is asked for while the browser lays out the rest.
    item.toRead.find((entry) => entry.view.open)?.view.setNear(true);
  },

  stepItem(step) {
    this.show(this.items[this.items.indexOf(this.item) + step] ?? this.item);
  },

  /** Each run has a new port, and so new storage. The command keeps the layout for the next. */
  chooseLayout(split) {
    setDiffLayout(split);
    withStorage(() => sessionStorage.setItem("gitloop-split", split));
    askServer("layout", { split }).catch(showTrouble);
  },

  finish(choice) {
    if (!this.item) return;
    if (choice) {
      this.item.draft.choice = choice;
      drafts.changed();
    }
    openFinish(this.items, this.item, (item) => this.show(item));
  },

  drawProgress() {
    const total = this.item.toRead.length;
    const seen = total - this.item.unseen;
    const ring = h("span.ring");
    ring.style.setProperty("--done", `${(100 * seen) / total}%`);
    this.progress.replaceChildren(total ? h("span", ring, `${number(seen)} of ${number(total)} seen`) : "");
    const comments = this.items.reduce((sum, item) => sum + writtenComments(item.draft).length, 0);
    this.finishButton.replaceChildren(h("span", "Finish review"), comments ? h("span.comment-count", { title: count(comments, "comment") }, number(comments)) : "");
    if (this.items.length > 1) this.itemRows.replaceChildren(h("div", itemList(this.items, this.item, (item) => this.show(item))));
  },

  /** Marks, in the list of files, the one that is being read. */
  followReading() {
    const row = this.item && byId("frame") && currentEntry()?.row;
    if (!row || row.hasAttribute("aria-current")) return;
    for (const other of this.item.entries) other.row.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    const side = byId("side");
    const isOutOfSight = row.offsetTop < side.scrollTop || row.offsetTop + row.offsetHeight > side.scrollTop + side.clientHeight;
    if (isOutOfSight) side.scrollTop = row.offsetTop - side.clientHeight / 2;
  },
};

for (const event of ["scroll", "focusin"]) addEventListener(event, () => app.followReading(), { passive: true });
app.start().catch(showTrouble);
