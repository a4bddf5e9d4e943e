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

function show(content) {
  const [kind] = route();
  view.replaceChildren(content);
  document.title = `${view.querySelector("h1").textContent} \u00b7 ${visible(report.repository)} \u00b7 gitloop`;
  const inBatches = kind.startsWith("batch");
  byId("to-board").setAttribute("aria-current", !inBatches && "page");
  byId("to-batches").setAttribute("aria-current", inBatches && "page");
}

const draw = () => show(h("div", viewOf(...route())));
const focusView = () => view.querySelector("h1").focus({ preventScroll: true });

// Each step of the browser's history keeps its view as it was left, so folds stay open and long lists stay long.
const STEPS_KEPT = 30;
const leftViews = new Map();
let currentStep;

function leave() {
  leftViews.delete(currentStep);
  leftViews.set(currentStep, { content: view.firstChild, top: scrollY, focused: view.contains(document.activeElement) && document.activeElement });
  if (leftViews.size > STEPS_KEPT) leftViews.delete(leftViews.keys().next().value);
}

function beginStep() {
  currentStep = history.state?.step ?? Math.random();
  history.replaceState({ step: currentStep }, "");
  history.scrollRestoration = "manual";
}

function arrive() {
  const [kind, name] = route();
  search.value = kind === "search" ? name : "";
  beginStep();
  const left = leftViews.get(currentStep);
  if (left) show(left.content);
  else draw();
  return left;
}

addEventListener("popstate", () => {
  leave();
  const left = arrive();
  if (left?.focused) left.focused.focus({ preventScroll: true });
  else focusView();
  scrollTo(0, left?.top ?? 0);
});

// The views go with the page, and then the browser itself has to remember how far down it was.
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));

search.addEventListener("input", () => {
  const query = search.value.trim();
  const target = query ? address("search", query) : "#/";
  // One search is one step of the browser's history, however many letters it has.
  if (route()[0] === "search") {
    history.replaceState(history.state, "", target);
  } else {
    leave();
    history.pushState(null, "", target);
    beginStep();
  }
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
  h("p", `${report.branch ?? "A detached HEAD"}${report.commit ? ` at ${shortCommit(report.commit)}` : ""}, as of `, when(report.at),
    `. Policy from ${report.policy.from}. Written by gitloop ${report.version}.`));

const caveats = [
  report.policy.signatures === "off" && "Signatures are off, so records are attributed and not proved.",
  report.policy.enforce === "warn" && "The policy only warns: no commit or merge is refused.",
].filter(Boolean);
if (caveats.length) document.querySelector("header").append(h("p.caveat", caveats.join(" ")));

arrive();
