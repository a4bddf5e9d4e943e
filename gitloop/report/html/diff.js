// A file's lines, unified or side by side. A line that a comment can be put on has `data-side` and `data-line`.

const CONTEXT_LINES = 3;
const EXPANDED_LINES = 20;
const ROWS_AT_ONCE = 2000;

class DiffTable {
  constructor(file, redraw) {
    this.file = file;
    this.redraw = redraw;
    this.limit = ROWS_AT_ONCE;
    const { edits, pairs, new: lines } = file.lines;
    this.partners = new Map(pairs.map(([old, next]) => [old, next]));
    this.marks = { old: new Map(pairs.map((pair) => [pair[0], pair[2]])), new: new Map(pairs.map((pair) => [pair[1], pair[3]])) };
    this.revealed = new Uint8Array(lines.length);
    for (const [, , start, stop] of edits) this.reveal(start - CONTEXT_LINES, stop + CONTEXT_LINES);
  }

  reveal(start, stop) {
    this.revealed.fill(1, Math.max(start, 0), stop);
  }

  /** Each is `{old, new}` with the indexes of its lines and `same` if they are one line, or `{gap}`. */
  *rows(split) {
    let [old, next] = [0, 0];
    for (const edit of this.file.lines.edits) {
      yield* this.unchangedRows(old, next, edit[2]);
      yield* split ? this.pairedRows(...edit) : this.unifiedRows(...edit);
      [, old, , next] = edit;
    }
    yield* this.unchangedRows(old, next, this.file.lines.new.length);
  }

  *unchangedRows(old, start, stop) {
    for (let line = start; line < stop; ) {
      let end = line;
      while (end < stop && !this.revealed[end]) end++;
      if (end - line > 2) {
        yield { gap: [line, end] };
        line = end;
      } else {
        yield { old: old + line - start, new: line++, same: true };
      }
    }
  }

  *unifiedRows(oldStart, oldStop, newStart, newStop) {
    for (let line = oldStart; line < oldStop; line++) yield { old: line };
    for (let line = newStart; line < newStop; line++) yield { new: line };
  }

  /** Lines that are alike stand beside each other, and the others fill the rows between. */
  *pairedRows(old, oldStop, next, newStop) {
    function* fill(oldEnd, newEnd) {
      while (old < oldEnd || next < newEnd) yield { old: old < oldEnd ? old++ : undefined, new: next < newEnd ? next++ : undefined };
    }
    for (let line = old; line < oldStop; line++) {
      if (!this.partners.has(line)) continue;
      yield* fill(line, this.partners.get(line));
      yield { old: old++, new: next++ };
    }
    yield* fill(oldStop, newStop);
  }

  draw(wantsSplit) {
    const { verb, lines } = this.file;
    const split = wantsSplit && verb === "modified";
    const rows = [...this.rows(split)];
    const table = h(`div.diff.${split ? "split" : "unified"}`, { "data-verb": verb });
    table.style.setProperty("--digits", String(Math.max(lines.new.length, lines.edits.at(-1)?.[1] ?? 0, 99)).length);
    for (const row of rows.slice(0, this.limit)) {
      if (row.gap) table.append(this.gap(...row.gap));
      else table.append(h("div.diff-row", split ? [this.half(row, "old"), this.half(row, "new")] : this.whole(row)));
    }
    const left = rows.length - this.limit;
    if (left > 0) {
      const more = () => {
        this.limit += Math.max(this.limit, ROWS_AT_ONCE);
        this.redraw();
      };
      table.append(h("div.diff-gap.unread", h("button", { type: "button", click: more }, `${number(left)} more rows of this change are not shown yet. Show more`)));
    }
    return table;
  }

  whole(row) {
    const side = row.new === undefined ? "old" : "new";
    const sides = this.file.verb === "modified" ? ["old", "new"] : [side];
    return this.line(row, side, sides.map((one) => row[one]));
  }

  half(row, side) {
    if (row[side] === undefined) return h("div.diff-line.absent");
    return this.line(row, row.same ? "new" : side, [row[side]]);
  }

  line(row, side, indexes) {
    const isChange = !row.same && !this.file.isDocument;
    const tag = isChange ? { old: "del", new: "ins" }[side] : "span";
    const numbers = indexes.map((index) => h("span.line-number", index !== undefined && { "data-number": index + 1 }));
    const element = h(`div.diff-line${isChange ? `.${side}` : ""}`, { "data-side": side, "data-line": row[side] + 1 }, numbers, h(`${tag}.line-text.in-order`));
    this.paint(element);
    return element;
  }

  paint(element) {
    const { lines, colours, isDocument } = this.file;
    const [side, index] = [element.dataset.side, element.dataset.line - 1];
    const text = colouredText(lines[side][index], colours?.[side][index], this.marks[side].get(index));
    const isUnended = lines.unended[side] === index && !isDocument;
    element.lastChild.replaceChildren(h("span", text, isUnended && h("span.line-remark", "no line end")));
  }

  gap(start, stop) {
    const lines = this.file.lines.new;
    const button = (label, title, from, to) => {
      const click = () => {
        this.reveal(from, to);
        this.redraw();
      };
      return h("button", { type: "button", title, "aria-label": title, click }, label);
    };
    const isLong = stop - start > EXPANDED_LINES;
    const total = `${number(stop - start)} unchanged lines`;
    // As git does, name the last line before the change that starts in the first column.
    const within = stop < lines.length && lines.slice(start, stop).findLast((line) => /^[\p{L}_$]/u.test(shownString(line)));
    return h("div.diff-gap",
      isLong && start > 0 && button("\u2193", `Show the next ${EXPANDED_LINES} lines`, start, start + EXPANDED_LINES),
      isLong && stop < lines.length && button("\u2191", `Show the ${EXPANDED_LINES} lines before`, stop - EXPANDED_LINES, stop),
      button(total, `Show ${total}`, start, stop),
      within && shownCode(within));
  }
}
