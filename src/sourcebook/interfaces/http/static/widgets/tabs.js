// Moving within a screen: between its parts, and through a long list.

import { h } from "../lib/dom.js";
import { here, link } from "../lib/links.js";
import { number } from "../lib/words.js";

/** A screen's heading, with links to its parts: `[path, label]`. */
export function tabs(title, parts, action) {
  const tab = ([path, label]) => h("a", { href: link(path), "aria-current": path === here().path && "page" }, label);
  return h("header.tabs", h("h1", title), h("nav", { "aria-label": title }, parts.map(tab)), action);
}

/** Where the address says a long list starts. */
export const offset = () => Math.max(Number.parseInt(here().params.offset) || 0, 0);

/** If the list has become shorter than the address says, moves to its last page, and is true. */
export function leftMissingPage(total, size) {
  if (offset() === 0 || offset() < total) return false;
  const { path, params } = here();
  location.replace(link(path, { ...params, offset: Math.max(Math.ceil(total / size) - 1, 0) * size }));
  return true;
}

export function pager(total, size, noun) {
  const { path, params: { cite, quote, ...params } } = here();
  const [first, last] = [offset(), Math.min(offset() + size, total)];
  const turn = (label, to) => h("a.button", { href: link(path, { ...params, offset: to }) }, label);
  return h(
    "nav.row",
    { "aria-label": `More ${noun}` },
    total > size && h("span.muted", `${number(first + 1)}–${number(last)} of ${number(total)} ${noun}`),
    first > 0 && turn("Previous", Math.max(first - size, 0)),
    last < total && turn("Next", last),
  );
}
