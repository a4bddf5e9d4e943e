// A rendered document, from the tree that rendering.py makes. A link or a picture is its text and its target: nothing loads.

function renderedDocument(file) {
  const { lines } = file;
  const isEdited = (start, stop) => file.verb === "modified" && lines.edits.some(([, , from, to]) => from < stop && Math.max(to, from + 1) > start);

  /** The attributes and the number of a part that a comment can be put on. */
  const anchor = (start, stop) => [
    { "data-side": "new", "data-line": start + 1, "data-edited": isEdited(start, stop) && "" },
    h("span.line-number", { "data-number": start + 1 }),
  ];
  const codeLine = (index, content) => h("div.document-line", anchor(index, index + 1), h("span.in-order", content));

  function draw(node) {
    if (!node.tag) return shownText(node);
    const children = node.children?.map(draw);
    const [start, stop] = node.lines ?? [];
    switch (node.tag) {
      case "source":
        return h("div.verbatim.as-source", lines.new.slice(start, stop).map((line, step) => codeLine(start + step, orderedText(line))));
      case "fence":
        return h("div.verbatim",
          node.info && h("div.language", shownCode(node.info)),
          node.code.map((line, step) => codeLine(start + 1 + step, colouredText(line, node.colours?.[step]))));
      case "code":
        return shownCode(node.code[0]);
      case "markup":
        return h("span.markup", shownCode(node.code[0]));
      case "box":
        return h(`code.box${/x/i.test(node.code[0]) ? ".ticked" : ""}`, node.code[0]);
      case "link":
      case "image":
        return [node.tag === "image" && h("span.picture", "picture"), h("span.link", children), node.target && [" ", h("span.target", shownCode(node.target))]];
      case "li":
        return h("li", h("span.marker", node.number || "\u2022"), h("div", children));
      case "tr": {
        const [attributes, lineNumber] = anchor(start, stop);
        children[0].prepend(lineNumber);
        return h("tr", attributes, children);
      }
      case "hr":
        return h("hr");
      case "p":
        return h("p", anchor(start, stop), children);
      default:
        // A document's headings rank below the page's own.
        if (node.lines) return h(`div.heading.level-${node.tag[1]}`, { role: "heading", "aria-level": Number(node.tag[1]) + 3 }, anchor(start, stop), children);
        return h(node.tag, children);
    }
  }

  return h("div.document",
    file.removed > 0 && h("p.document-caveat", "This is the new text, with its edits marked in the margin. The source shows what was removed."),
    lines.rendered.map(draw));
}
