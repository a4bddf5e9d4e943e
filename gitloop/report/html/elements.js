// The pieces that any gitloop page is made of. Text reaches the page through `h` alone, as text nodes.

const byId = (id) => document.getElementById(id);

// Characters that would hide or reorder the text round them are spelled out.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const visible = (text) => String(text).replace(UNSEEN, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** `h("a.card", {href}, ...children)`. Lists are flattened, and children that are false or empty are left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child && typeof child === "object") {
      for (const [name, value] of Object.entries(child)) {
        if (typeof value === "function") element.addEventListener(name, value);
        else if (value !== false) element.setAttribute(name, value);
      }
    } else if (child) element.append(visible(child));
  }
  return element;
}

const ICONS = {
  pass: "M3.5 8.5l3 3 6-7",
  block: "M4.5 4.5l7 7m0-7l-7 7",
  wait: "M8 5v3.3l2 1.2M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0",
  skip: "M4.5 8h7",
  work: "M3 8h10M9 4l4 4-4 4",
  back: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  stop: "M3.8 3.8l8.4 8.4M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0",
};

/** Each tone has a shape of its own, as well as a colour. */
const icon = (tone) => drawing(ICONS[tone]);

function drawing(outline, size = 16) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", `0 0 ${size} ${size}`);
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", outline);
  svg.append(path);
  return svg;
}

const chip = (tone, label) => h(`span.chip.${tone}`, icon(tone), label);
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const heading = (text) => h("h1", { tabindex: -1 }, text);
const announce = (text) => (byId("said").textContent = text);

/** gitloop's own sentences have their commands in backticks. */
const prose = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

const CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function when(text) {
  const moment = new Date(text);
  return Number.isNaN(+moment) ? h("span.muted", text) : h("time.muted", { datetime: text, title: text }, CLOCK.format(moment));
}

function section(title, total, ...children) {
  return h("section", h("h2", title, total !== null && [" ", h("span.count", number(total))]), children);
}

function command(text) {
  // A line breaks between two commands before it breaks inside one, and between two words before inside one.
  const words = (part) => part.split(" ").map((word, index) => [index > 0 && " ", h("span", word)]);
  const code = h("code", text.split(/(?<=&&) /).map((part, index) => [index > 0 && " ", h("span", words(part))]));
  async function copy({ currentTarget: button }) {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = announce("Copied");
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = announce("Selected");
    }
  }
  const reset = ({ currentTarget: button }) => (button.textContent = "Copy");
  return h("div.command", code, h("button", { type: "button", "aria-label": `Copy ${visible(text)}`, click: copy, blur: reset }, "Copy"));
}

const STEP = 100;

/** A list that draws its first few entries, and more when it is asked to. */
function paged(selector, entries, draw, first = 20) {
  const list = h(selector);
  const more = h("button.more", { type: "button", click: () => focusOn(extend(STEP)) });
  function extend(by) {
    const added = entries.slice(list.children.length, list.children.length + by).map(draw);
    list.append(...added);
    const left = entries.length - list.children.length;
    more.hidden = !left;
    more.textContent = `Show ${number(Math.min(left, STEP))} more` + (left > STEP ? ` of ${number(left)}` : "");
    return added[0];
  }
  extend(first);
  return [list, more];
}

function focusOn(element) {
  const target = element.querySelector("a") ?? Object.assign(element, { tabIndex: -1 });
  target.focus();
}

/** A disclosure whose content is drawn when it is first opened. */
function fold(selector, summary, draw, open = false) {
  const details = h(selector, h("summary", summary));
  const fill = () => details.open && details.children.length === 1 && details.append(h("div", draw()));
  details.addEventListener("toggle", fill);
  details.open = open;
  fill();
  return details;
}

function findingList(findings) {
  const row = ({ rule, message, path, line, hint }) =>
    h("li",
      h("p.text", prose(message)),
      h("p.place", h("span.tag", rule), path && h("code", path + (line ? `:${line}` : ""))),
      hint && h("p.hint", h("b", "Hint: "), prose(hint)));
  return paged("ul.findings", findings, row);
}

const callout = (tone, title, ...children) => h(`section.callout.${tone}`, h("h2", icon(tone), title), children);
const empty = (title, ...children) => h("div.empty", h("h2", title), children);
const factList = (facts) =>
  h("dl.facts", facts.filter(([, value]) => value).map(([name, value]) => h("div", h("dt", sentence(name)), h("dd.text", value))));

const MOON = "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z";

/** Sets the theme, and gives the button that changes it. The theme is the system's until the reader chooses the other. */
function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const button = h("button", { id: "theme", type: "button", "aria-label": "Dark theme", title: "Dark theme", click: toggle }, drawing(MOON, 24));
  const systemTheme = () => (system.matches ? "dark" : "light");
  function show(theme) {
    document.documentElement.dataset.theme = theme;
    button.setAttribute("aria-pressed", theme === "dark");
  }
  function toggle() {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    show(theme);
    withStorage((storage) => (theme === systemTheme() ? storage.removeItem("gitloop-theme") : storage.setItem("gitloop-theme", theme)));
  }
  const follow = () => show(withStorage((storage) => storage.getItem("gitloop-theme")) ?? systemTheme());
  system.addEventListener("change", follow);
  follow();
  return button;
}

/** A sandboxed frame has no storage, and neither has a browser that blocks site data. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
