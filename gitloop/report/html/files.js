// One file: its heading, and under that its diff or its rendered text. file_views.py makes the data.

const roomForSplit = matchMedia("(min-width: 62rem)");
const diffLayout = { split: false, views: new WeakMap() };

function setDiffLayout(split) {
  diffLayout.split = split;
  for (const button of document.querySelectorAll("[data-split]")) button.setAttribute("aria-pressed", button.dataset.split === String(split));
  for (const element of document.querySelectorAll(".file")) diffLayout.views.get(element).layoutChanged();
}

roomForSplit.addEventListener("change", () => setDiffLayout(diffLayout.split));

function layoutSwitch(choose = setDiffLayout) {
  const button = (split, label) =>
    h("button", { type: "button", "data-split": String(split), "aria-pressed": String(split === diffLayout.split), click: () => choose(split) }, label);
  return h("div.switch.layout-switch", { role: "group", "aria-label": "Layout of the diff" }, button(false, "Unified"), button(true, "Side by side"));
}

const lineCounts = ({ added, removed }) =>
  h("span.line-counts", added > 0 && h("span.added", `+${number(added)}`), removed > 0 && h("span.removed", `\u2212${number(removed)}`));

// A file is drawn when it comes near the window.
const nearWindow = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) diffLayout.views.get(target).setNear(isIntersecting);
}, { rootMargin: "1200px 0px" });

class FileView {
  /**
   * `notes()` gives `{line, removed, element}` for whatever stands under a line. `actions` go in the heading, and
   * `whenFolded` beside the size of a folded file. `wanted(view)` is called when the file comes near the window, and
   * may `update` it with its lines and colours. `comment(line, removed)` makes the lines clickable.
   */
  constructor(file, { open = true, notes = () => [], actions, whenFolded, wanted, comment } = {}) {
    Object.assign(this, { file, notes, actions, whenFolded, wanted, rendered: file.isDocument, near: false, drawn: false });
    this.head = h("div.file-head");
    this.body = h("div.file-body");
    this.element = h(`article.file${comment ? ".commentable" : ""}`, { "aria-label": shownString(file.path) }, this.head, h("div.file-remarks"), this.body);
    this.body.hidden = !open;
    this.element.classList.toggle("closed", !open);
    this.element.style.setProperty("--rows", Math.min(file.rows, ROWS_AT_ONCE) || 2);
    if (comment) this.body.addEventListener("click", (click) => this.clicked(click, comment));
    this.drawHead();
    diffLayout.views.set(this.element, this);
    nearWindow.observe(this.element);
  }

  get open() {
    return !this.body.hidden;
  }

  setOpen(open) {
    this.body.hidden = !open;
    this.element.classList.toggle("closed", !open);
    this.head.querySelector(".file-name").setAttribute("aria-expanded", open);
    this.setNear(this.near);
  }

  setNear(near) {
    this.near = near;
    if (!near || !this.open) return;
    this.wanted?.(this);
    if (!this.drawn) this.draw();
  }

  setRendered(rendered) {
    this.rendered = rendered;
    for (const button of this.head.querySelectorAll("[data-rendered]")) button.setAttribute("aria-pressed", button.dataset.rendered === String(rendered));
    this.setOpen(true);
    this.draw();
  }

  layoutChanged() {
    if (this.file.verb !== "modified") return;
    this.drawn = false;
    this.setNear(this.near);
  }

  /** Takes more of the file's data. */
  update(data) {
    Object.assign(this.file, data);
    if (data.lines) {
      this.table = null;
      this.drawHead();
      this.draw();
    } else {
      for (const line of this.body.querySelectorAll(".diff-line[data-line]")) this.table.paint(line);
    }
  }

  drawHead() {
    const { file } = this;
    const mode = (rendered, label) =>
      h("button", { type: "button", "data-rendered": String(rendered), "aria-pressed": String(rendered === this.rendered), click: () => this.setRendered(rendered) }, label);
    const parts = [
      h("button.file-name", { type: "button", "aria-expanded": String(this.open), click: () => this.setOpen(!this.open) }, shownCode(file.path)),
      !file.isDocument && file.verb !== "modified" && h(`span.file-verb.${file.verb}`, file.verb),
      !file.isDocument && lineCounts(file),
      h("div.file-actions", file.lines?.rendered && h("div.switch", mode(true, "Rendered"), mode(false, "Source")), this.actions),
    ];
    this.head.replaceChildren(...parts.filter(Boolean));
    this.head.nextSibling.replaceChildren(...file.remarks.map((remark) => h("p", shownText(remark))));
  }

  draw() {
    if (!this.file.lines && !this.file.fold) return;
    const focused = this.body.contains(document.activeElement) && document.activeElement;
    this.body.replaceChildren(this.content());
    this.drawn = true;
    this.placeNotes();
    if (focused?.isConnected) focused.focus({ preventScroll: true });
    else if (focused) this.head.querySelector(".file-name").focus({ preventScroll: true });
  }

  content() {
    const { file } = this;
    if (file.fold) {
      const sizes = [file.verb !== "added" && byteSize(file.oldSize), file.verb !== "deleted" && byteSize(file.newSize)].filter(Boolean);
      const size = file.oldSize + file.newSize > 0 ? `, ${sizes.join(" \u2192 ")}` : "";
      return h("div.file-fold", h("p", h("b", "Not shown: "), `${file.fold}${size}`), this.whenFolded);
    }
    if (!file.rows) return h("div.file-fold", h("p", file.verb === "modified" ? "Its content is unchanged." : "An empty file."));
    if (this.rendered && file.lines.rendered) return renderedDocument(file);
    this.table ??= new DiffTable(file, () => this.draw());
    for (const { line, removed } of this.notes()) if (!removed) this.table.reveal(line - 2, line + 1);
    return this.table.draw(diffLayout.split && roomForSplit.matches);
  }

  /** The element of a line. In a rendered document, that of the part which holds it. */
  lineElement(line, removed) {
    const side = removed ? "old" : "new";
    const exact = [...this.body.querySelectorAll(`[data-side="${side}"][data-line="${line}"]`)].at(-1);
    if (exact || removed) return exact;
    return [...this.body.querySelectorAll(".document [data-line]")].findLast((part) => Number(part.dataset.line) <= line);
  }

  placeNotes() {
    if (!this.drawn) return;
    const focused = document.activeElement;
    for (const holder of this.body.querySelectorAll(".line-notes")) holder.remove();
    for (const { line, removed, element } of this.notes()) {
      const anchor = this.lineElement(line, removed);
      // A note whose line is not drawn stands at the end of the file.
      const after = anchor?.closest(".diff-row") ?? anchor ?? this.body.firstChild;
      if (!after.nextSibling?.classList?.contains("line-notes")) {
        after.after(after.tagName === "TR" ? h("tr.line-notes", h("td", { colspan: after.cells.length })) : h("div.line-notes"));
      }
      element.dataset.under = removed ? "old" : "new";
      (after.nextSibling.cells?.[0] ?? after.nextSibling).append(element);
    }
    if (this.body.contains(focused)) focused.focus({ preventScroll: true });
  }

  clicked({ target, detail }, comment) {
    const line = target.closest("[data-line]");
    const isSelecting = !target.matches(".line-number") && (detail > 1 || !getSelection().isCollapsed);
    if (line && !isSelecting) comment(Number(line.dataset.line), line.dataset.side === "old");
  }
}

const fileView = (file, options) => new FileView(file, options).element;
