// The shell: the bar, the screen that the address names, and the source beside it.

import { access, enter, hasToken } from "./lib/api.js";
import { announceChange, fill, h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { here, link, screenAddress } from "./lib/links.js";
import { agents } from "./screens/agents/index.js";
import { ask } from "./screens/ask.js";
import { check } from "./screens/check.js";
import { library } from "./screens/library/index.js";
import { jobCount, resumeJobs } from "./screens/library/jobs.js";
import { search } from "./screens/search.js";
import { signIn } from "./screens/sign-in.js";
import { wiki } from "./screens/wiki/index.js";
import { empty, iconButton, loading, note, said } from "./widgets/states.js";
import { closeViewer, viewer } from "./widgets/viewer.js";

/** A screen is a function from the address's parameters and second part to its elements. */
const SCREENS = new Map([
  ["ask", ["Ask", ask]],
  ["search", ["Search", search]],
  ["check", ["Check", check]],
  ["library", ["Library", library]],
  ["wiki", ["Wiki", wiki]],
  ["agents", ["Agents", agents]],
]);
const THEME = "sourcebook.theme";

const menu = h("nav.menu", { "aria-label": "Screens" });
const main = h("main", { tabindex: -1 });
const aside = h("aside.viewer", { hidden: true, tabindex: -1, "aria-label": "Source" });
let shown; // The address of the screen, without the open citation.
let opener; // What had the focus before the source did.

function render() {
  const { path, params: { cite, quote, ...params } } = here();
  if (shown !== screenAddress()) showScreen(path, params);
  shown = screenAddress();
  showSource(cite, quote);
}

function showScreen(path, params) {
  const [name, part] = path.split("/");
  const [title, build] = SCREENS.get(name) ?? ["Not found", () => empty("none", "There is no such screen")];
  document.title = `${params.q ?? title} · Sourcebook`;
  const item = ([key, [label]]) =>
    h("a", { href: link(key), "aria-current": key === name && "page" }, icon(key), label, key === "library" && jobCount);
  fill(menu, [...SCREENS].filter(([key]) => key !== "wiki" || access.operator).map(item));
  main.focus();
  const built = async () => {
    const screen = await build(params, part);
    setTimeout(() => document.activeElement === main && main.querySelector("[autofocus]")?.focus());
    return screen;
  };
  loading(built, undefined, main);
}

function showSource(cite, quote) {
  if (cite && !aside.contains(document.activeElement)) opener = document.activeElement;
  if (!cite && !aside.hidden) setTimeout(() => opener.isConnected && opener.focus());
  aside.hidden = !cite;
  fill(aside, cite && viewer(cite, quote));
  if (cite) aside.focus();
  for (const cited of main.querySelectorAll("[data-cites]")) cited.ariaCurrent = cited.hash === location.hash;
}

function onKey(event) {
  if (document.querySelector("dialog")) return;
  if (event.key === "Escape" && !aside.hidden) closeViewer();
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    main.querySelector("input:not([type=file]), textarea")?.focus();
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (dataset.theme = isDark ? "light" : "dark"));
}

function signOut() {
  sessionStorage.clear(); // The token, and all that was typed or answered under it.
  location.reload();
}

function start() {
  const bar = h(
    "header.bar",
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h("a.brand", { href: link("ask") }, h("img", { src: "static/icon.svg", alt: "" }), "Sourcebook"),
    menu,
    hasToken() && h("span.muted.who", access.namespace, access.read_only && " (read-only)"),
    hasToken() && h("button.quiet", { onclick: signOut }, "Sign out"),
    iconButton("theme", "Switch between light and dark", switchTheme),
  );
  fill(document.body, bar, h("div.panes", main, aside), h("div.toasts", { role: "status" }));
  addEventListener("hashchange", render);
  addEventListener("keydown", onKey);
  addEventListener("rebuild", () => {
    shown = null;
    render();
  });
  // A file dropped beside the drop zone would replace the app.
  for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
  // The documents may have changed elsewhere while the tab was hidden.
  document.addEventListener("visibilitychange", () => document.hidden || announceChange());
  resumeJobs();
  render();
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
addEventListener(
  "unauthorized",
  ({ detail }) => fill(document.body, signIn(detail)).querySelector("input").focus(),
  { once: true },
);
enter().then(start, (error) => error.code === "unauthorized" || fill(document.body, note("bad", said(error.message))));
