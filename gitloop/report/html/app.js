// The address names the view: #/, #/search/WORDS, #/item/ID, #/batches or #/batch/ID.

const [view, search] = ["view", "search"].map(byId);

function route() {
  const [, kind = "", ...rest] = location.hash.split("/");
  try {
    return [kind, decodeURIComponent(rest.join("/"))];
  } catch {
    return [kind, rest.join("/")];
  }
}

function viewOf(kind, name) {
  const batch = report.batches.find((one) => one.id === name);
  if (kind === "" || kind === "search") return boardView(name);
  if (kind === "batches") return batchesView();
  if (kind === "item" && itemsById.has(name)) return itemView(itemsById.get(name));
  if (kind === "batch" && batch) return batchView(batch);
  return [heading("Not in this report"), empty(name || kind, h("p", "It may be newer than this file, or on a branch that this clone lacks."), h("a", { href: "#/" }, "Go to the board"))];
}

function draw() {
  const [kind, name] = route();
  view.replaceChildren(h("div", viewOf(kind, name)));
  document.title = `${view.querySelector("h1").textContent} \u00b7 ${visible(report.repository)} \u00b7 gitloop`;
  const inBatches = kind.startsWith("batch");
  byId("to-board").setAttribute("aria-current", !inBatches && "page");
  byId("to-batches").setAttribute("aria-current", inBatches && "page");
}

function arrive() {
  const [kind, name] = route();
  search.value = kind === "search" ? name : "";
  draw();
}

const focusView = () => view.querySelector("h1").focus({ preventScroll: true });

addEventListener("hashchange", ({ oldURL }) => {
  arrive();
  scrollTo(0, 0);
  // Coming back to a list, the keyboard is where it left off.
  const left = new URL(oldURL).hash;
  const link = !["item", "batch"].includes(route()[0]) && [...view.querySelectorAll("a.name")].find((one) => one.hash === left);
  if (link) link.focus();
  else focusView();
});

search.addEventListener("input", () => {
  const query = search.value.trim();
  // One search is one step of the browser's history, however many letters it has.
  history[route()[0] === "search" ? "replaceState" : "pushState"](null, "", query ? address("search", query) : "#/");
  draw();
  announce(view.querySelector(".summary")?.textContent ?? "");
});

byId("finder").addEventListener("submit", (submission) => {
  submission.preventDefault();
  (view.querySelector("a.name") ?? view.querySelector("h1")).focus();
});

addEventListener("keydown", (press) => {
  if (press.key === "/" && press.target !== search && !(press.ctrlKey || press.metaKey || press.altKey)) {
    press.preventDefault();
    search.select();
    search.focus();
  }
});

byId("finder").after(themeSwitch());
byId("skip").addEventListener("click", focusView);
byId("repository").textContent = visible(report.repository);
byId("colophon").append(
  h("p", `${report.branch ?? "A detached HEAD"}${report.commit ? ` at ${report.commit.slice(0, 10)}` : ""}, as of `, when(report.at),
    `. Policy from ${report.policy.from}. Written by gitloop ${report.version}.`));

const caveats = [
  report.policy.signatures === "off" && "Signatures are off, so records are attributed and not proved.",
  report.policy.enforce === "warn" && "The policy only warns: no commit or merge is refused.",
].filter(Boolean);
if (caveats.length) document.querySelector("header").append(h("p.caveat", caveats.join(" ")));

arrive();
