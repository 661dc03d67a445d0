import { h } from "../lib/dom.js";
import { citing } from "../lib/links.js";
import { place } from "../lib/words.js";
import { prose } from "./prose.js";
import { badge, note } from "./states.js";

/** What an agent's tools returned and its answers cite, by pin. The store does not have these. */
export const fromTools = new Map();

/** A link that opens a passage beside the screen. */
export const citationLink = (selector, citation, quote, ...children) =>
  h(`a${selector}`, { href: citing(citation, quote), "data-cites": true }, children);

export const hitLink = (hit, label) =>
  citationLink(
    ".source",
    hit.pin,
    hit.quote,
    label && h("span.chip", label),
    h("strong", hit.title || hit.doc_id),
    h("span.muted", place(hit)),
  );

/** A passage that was found. The whole card opens it. */
export const hitCard = (hit, ranges = []) =>
  h(
    "article.card.hit",
    h("header.row", hitLink(hit), hit.low_confidence && badge("warn", "Weak match")),
    hit.notice && note("warn", hit.notice),
    prose(hit.quote ?? hit.text, ranges),
  );
