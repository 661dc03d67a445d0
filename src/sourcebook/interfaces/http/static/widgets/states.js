// The small parts that every screen uses to say how things stand.

import { inPlainWords } from "../lib/advice.js";
import { h, redraw } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { count, named } from "../lib/words.js";

/** Asking again cannot mend these. */
const FINAL = ["not_found", "invalid_argument", "forbidden"];

/** A tone is `good`, `warn`, `bad`, `none` or `info`. Each has an icon, so colour never stands alone. */
export const badge = (tone, text) => h(`span.badge.${tone}`, icon(tone), text);

export const note = (tone, ...children) =>
  h(`div.note.${tone}`, { role: tone === "bad" && "alert" }, icon(tone), h("div", children));

export const empty = (picture, title, ...children) => h("div.empty", icon(picture), h("h2", title), children);

export const operatorOnly = (what) =>
  empty("lock", `${what} is for the server's operator`, h("p", "No token opens it."));

export const iconButton = (picture, label, onclick, disabled) =>
  h("button.quiet", { type: "button", title: label, "aria-label": label, onclick, disabled }, icon(picture));

/**
 * Shows what `build` gives, or its failure, unless something newer has come to `place`.
 * Without a `text`, what is there stays until then.
 */
export function loading(build, text = "Loading…", place = h("div.stack")) {
  const waiting = h("p.busy", { role: "status" }, text);
  const show = (content) => waiting.parentNode === place && redraw(place, content);
  const retry = h("button", { type: "button", onclick: () => loading(build, text, place) }, "Try again");
  build().then(show, ({ code, message }) => show(note("bad", h("p", said(message)), !FINAL.includes(code) && retry)));
  place.querySelector(":scope > .busy")?.remove();
  if (text) place.replaceChildren();
  place.append(waiting);
  return place;
}

/** A message of the API, with its `commands` set as code. If it is reworded, the server's words are its tooltip. */
export function said(message) {
  const plain = inPlainWords(message);
  const parts = plain.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));
  return plain === message ? parts : h("span", { title: message }, parts);
}

/** What could not be looked at. It is open where it may explain a miss. */
export const gaps = (found, open) =>
  found.length > 0 &&
  h(
    "details.gaps",
    { open },
    h("summary", icon("warn"), `${count(found.length, "gap")} in what was looked at`),
    gapList(found),
  );

export const gapList = (found) =>
  h("ul.plain", found.map((gap) => h("li", h("strong", named(gap.source)), " ", said(gap.message))));

export function corrections(typedAndUsed) {
  const pairs = Object.entries(typedAndUsed).map(([typed, used]) => `“${typed}” as “${used}”`);
  return pairs.length > 0 && h("p.muted", `Read ${pairs.join(", ")}.`);
}

export function toast(text) {
  const shown = h("p.toast", text);
  document.querySelector(".toasts").append(shown);
  setTimeout(() => shown.remove(), 4000);
}

export const copyLink = () =>
  navigator.clipboard &&
  iconButton("link", "Copy link", () =>
    navigator.clipboard.writeText(location.href).then(
      () => toast("Link copied."),
      () => toast("The browser refused. Copy the link from the address bar."),
    ),
  );
