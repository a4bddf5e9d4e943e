// The side of the page: the items, if there are several, and the files of the one that is shown.

function itemList(items, current, show) {
  const row = (item) => {
    const [tone, label] = { approve: ["pass", item.review.verb], reject: ["back", "Ask for changes"] }[item.draft.choice] ?? ["skip", "Undecided"];
    return h("button.item-row", { type: "button", "aria-current": item === current && "true", click: () => show(item) },
      h(`span.decided.${tone}`, { title: label, role: "img", "aria-label": label }, icon(tone)), h("span.file-row-name", shownText(item.review.title)));
  };
  return [h("h2", "Items ", h("span.count", number(items.length))), items.map(row)];
}

function fileList(item) {
  const list = h("div.file-list");
  function draw(words = "") {
    const matches = (entry) => shownString(entry.file.path).toLowerCase().includes(words.trim().toLowerCase());
    const groups = item.groups.map((group) => ({ ...group, entries: group.entries.filter(matches) })).filter((group) => group.entries.length);
    list.replaceChildren(...groups.map(({ title, entries, isAside }) => {
      const opensFolder = (entry, index) => shownString(entry.folder) !== shownString(entries[index - 1]?.folder ?? "");
      const rows = entries.map((entry, index) => [opensFolder(entry, index) && h("p.folder.in-order", orderedText(entry.folder || "./")), entry.row]);
      return h(`div${isAside ? ".aside" : ""}`, h("h2", title), rows);
    }));
    if (!groups.length && words) list.append(h("p.folder", "No file has that in its path."));
  }
  function keydown(press) {
    if (press.key === "Escape") press.target.blur();
    if (press.key !== "Enter") return;
    press.preventDefault();
    list.querySelector(".file-row")?.click();
  }
  draw();
  const attributes = { id: "filter", type: "search", placeholder: "Find a file", "aria-label": "Find a file", autocomplete: "off", spellcheck: "false" };
  const details = h("details.file-index", h("summary", count(item.entries.length, "file")), h("input", attributes, { input: ({ target }) => draw(target.value), keydown }), list);
  details.open = roomForSplit.matches;
  details.hidden = !item.entries.length;
  return details;
}

roomForSplit.addEventListener("change", () => document.querySelector(".file-index")?.toggleAttribute("open", roomForSplit.matches));
