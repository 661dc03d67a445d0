import { h } from "../lib/dom.js";
import { citing } from "../lib/links.js";
import { place } from "../lib/words.js";
import { prose } from "./prose.js";
import { note } from "./states.js";

/** What an agent's tools returned and its answers cite, by pin. The store does not have these. */
export const fromTools = new Map();

/** A link that opens a passage beside the screen. It takes a pin: a bare citation may come to name other text. */
export const citationLink = (selector, pin, quote, ...children) =>
  h(`a${selector}`, { href: citing(pin, quote), "data-cites": true }, children);

export const hitLink = (hit, label) =>
  citationLink(
    ".source",
    hit.pin,
    hit.quote,
    label && h("span.chip", label),
    h("strong", hit.title || hit.doc_id),
    h("span.muted", place(hit)),
  );

/** A passage that was found. A click anywhere on the card opens it, unless it is on a link or selects text. */
export function hitCard(hit, ranges = []) {
  const opener = hitLink(hit);
  return h(
    "article.card.hit",
    { onclick: ({ target }) => target.closest("a") || String(getSelection()) || opener.click() },
    h("header", opener),
    hit.notice && note("warn", hit.notice),
    prose(hit.quote ?? hit.text, ranges),
  );
}
