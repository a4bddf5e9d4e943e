// One file of a review: its view, its row in the list of files, its comments and its mark.

class FileEntry {
  /** `commentsChanged()` is to redraw the comments of every entry, since a file may be shown twice. */
  constructor(file, draft, { isAside, commentsChanged }) {
    Object.assign(this, { file, draft, isAside, commentsChanged, boxes: new Map() });
    this.earlier = file.earlier.map((one) => ({ ...one, element: earlierComment(one) }));
    this.checkbox = h("input", { type: "checkbox", change: () => this.setSeen(this.checkbox.checked) });
    this.checkbox.checked = this.seen;
    this.view = new FileView(file, {
      open: !this.seen && !isAside,
      notes: () => [...this.earlier, ...this.comments.map((comment) => ({ ...comment, element: this.boxOf(comment).element }))],
      actions: h("label.seen", this.checkbox, "Seen"),
      whenFolded: file.canUnfold && h("button", { type: "button", click: () => this.unfold() }, "Show it"),
      wanted: () => loader.run(),
      comment: (line, removed) => this.commentOn(line, removed),
    });
    this.badge = h("span.comment-count");
    const name = [file.path].flat();
    const last = name.findLastIndex((piece, index) => index % 2 === 0 && piece.includes("/"));
    const cut = last < 0 ? 0 : name[last].lastIndexOf("/") + 1;
    this.folder = last < 0 ? "" : [...name.slice(0, last), name[last].slice(0, cut)];
    const baseName = last < 0 ? name : [name[last].slice(cut), ...name.slice(last + 1)];
    this.row = h("button.file-row", { type: "button", title: shownString(file.path), click: () => this.visit() },
      h("span.tick", icon("pass")), h("span.file-row-name.in-order", orderedText(baseName)),
      file.remarks.length > 0 && h("span.remarked", { title: "It has a remark" }, "!"), this.badge, !file.isDocument && lineCounts(file));
    this.drawRow();
  }

  get seen() {
    return this.draft.seen.includes(this.file.mark);
  }

  /** A removed line is counted in the old version, which is another one in the changes since a decision. */
  get comments() {
    const { rawPath, versions } = this.file;
    return this.draft.comments.filter((comment) => comment.path === rawPath && comment.version === versions[comment.removed ? "old" : "new"]);
  }

  drawRow() {
    const written = this.comments.filter((comment) => comment.text.trim()).length;
    this.badge.textContent = written || "";
    this.badge.title = count(written, "comment");
    this.row.classList.toggle("is-seen", this.seen);
  }

  setSeen(seen) {
    this.draft.seen = this.draft.seen.filter((mark) => mark !== this.file.mark).concat(seen ? [this.file.mark] : []);
    this.checkbox.checked = seen;
    this.view.setOpen(!seen);
    // A long file that closes would otherwise take the reader's place with it.
    this.view.element.scrollIntoView({ block: "nearest" });
    this.drawRow();
    drafts.changed();
  }

  visit({ open = true } = {}) {
    if (open) this.view.setOpen(true);
    for (let around = this.view.element; (around = around.parentElement?.closest("details")); ) around.open = true;
    this.view.element.scrollIntoView({ block: "start" });
    this.view.head.querySelector(".file-name").focus({ preventScroll: true });
  }

  async visitLine(line, removed) {
    this.visit();
    if (!this.file.lines && !this.file.fold) this.view.update({ lines: (await askServer("lines", { files: [this.file.id] })).files[0] });
    this.focusLine(line, removed)?.scrollIntoView({ block: "center" });
  }

  focusLine(line, removed) {
    const element = this.view.lineElement(line, removed);
    if (element) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
    return element;
  }

  boxOf(comment) {
    if (!this.boxes.has(comment)) {
      const remove = () => {
        this.draft.comments = this.draft.comments.filter((one) => one !== comment);
        this.commentsChanged();
        drafts.changed();
      };
      const leave = () => {
        this.commentsChanged();
        this.focusLine(comment.line, comment.removed);
      };
      this.boxes.set(comment, new CommentBox(comment, { remove, leave }));
    }
    return this.boxes.get(comment);
  }

  commentOn(line, removed) {
    let comment = this.comments.find((one) => one.line === line && one.removed === removed);
    if (!comment) {
      // A box that was opened by a stray click, and left empty, makes way.
      this.draft.comments = writtenComments(this.draft);
      comment = { path: this.file.rawPath, line, removed, version: this.file.versions[removed ? "old" : "new"], text: "" };
      this.draft.comments.push(comment);
      this.commentsChanged();
    }
    this.boxOf(comment).edit();
  }

  drawComments() {
    if (!this.boxes.size && !this.comments.length) return;
    for (const [comment, box] of this.boxes) {
      if (!this.draft.comments.includes(comment)) this.boxes.delete(comment);
      else if (!box.element.classList.contains("editing")) box.show();
    }
    this.view.placeNotes();
    this.drawRow();
  }

  async unfold() {
    try {
      const data = await askServer("unfold", { files: [this.file.id] });
      this.view.whenFolded = null;
      this.view.update({ ...data.files[0], isDocument: this.file.isDocument });
      loader.run();
    } catch (error) {
      showTrouble(error);
    }
  }
}
