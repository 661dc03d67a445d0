// An answer with its numbered citations, or a miss that is plainly not one.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { count, spoken } from "../lib/words.js";
import { claimCard } from "./claims.js";
import { citationLink, fromTools, hitCard, hitLink } from "./hits.js";
import { marked, prose } from "./prose.js";
import { badge, corrections, gaps } from "./states.js";

const LOOKS = {
  answered: ["good", "Answered"],
  uncertain: ["warn", "Uncertain"],
  not_covered: ["none", "Not covered"],
  direct: ["info", "Not from the documents"],
  refused: ["bad", "Refused"],
};
const MISSES = ["uncertain", "not_covered"];

export const statusBadge = (status) => badge(...(LOOKS[status] ?? ["bad", spoken(status)]));

/** `claims` are the gate's findings on an answer that a chat model wrote. */
export function answerCard(answer, claims = [], ...tools) {
  const { status, text, missing_terms } = answer;
  const excerpts = status === "uncertain" ? answer.closest.filter((hit) => text.includes(`[${hit.citation}]`)) : [];
  const citations = [...answer.citations, ...excerpts];
  const isPartial = status === "answered" && answer.parts?.some((part) => MISSES.includes(part.status));
  const sources = citations.filter((hit, at) => citations.findIndex((c) => c.citation === hit.citation) === at);
  for (const hit of citations) if (hit.revision === 0) fromTools.set(hit.pin, hit);
  const ranges = [...chips({ text, citations }, sources, claims), ...(answer.written_by && answer.value == null ? emphases(text) : [])];
  const isQuoted = citations.every((hit) => text.includes(`${hit.quote}\n\n[${hit.citation}]`));
  const missing = status !== "answered" && missing_terms.join(", ");
  const checked = claims.filter((claim) => claim.status !== "not_a_claim");
  const pins = Object.fromEntries([...answer.closest, ...citations].map((hit) => [hit.citation, hit.pin]));
  return [
    corrections(answer.corrections),
    h(
      `article.card.answer.${status}`,
      h("header.row.apart", isPartial ? badge("warn", "Partly answered") : statusBadge(status), h("div.row", tools)),
      prose(text, ranges),
      answer.value != null && !isQuoted && markedRows(sources, citations),
      missing && h("p.muted", `No document has the words: ${missing}.`),
      sources.length > 0 && h("ol.sources", sources.map((hit, at) => h("li", hitLink(hit, `${at + 1}`)))),
      checked.length > 0 &&
        h(
          "details",
          h("summary", `Written by ${answer.written_by}; ${count(checked.length, "sentence")} checked`),
          h("ol.plain.stack", checked.map((claim) => claimCard(claim, { ...pins, ...claim.pins }))),
        ),
    ),
    gaps(answer.gaps, status !== "answered"),
    closest(answer.closest, status === "uncertain" && !excerpts.length),
  ];
}

/** The passages of the table behind a computed answer, with the rows that took part marked. */
function markedRows(sources, citations) {
  const table = ({ citation, text }) => {
    const quotes = citations.filter((hit) => hit.citation === citation && hit.quote).map((hit) => hit.quote);
    const range = (quote) => ({ start: text.indexOf(quote), end: text.indexOf(quote) + quote.length });
    return prose(text, quotes.map((quote) => marked(range(quote), "mark.quote")));
  };
  return h("details.cited-rows", { open: true }, h("summary", "The cited rows, in their table"), h("div.stack", { tabindex: 0 }, sources.map(table)));
}

/** Each `[doc#2]` becomes its number, which opens the very words that the sentence rests on. */
function* chips({ text, citations }, sources, claims) {
  for (const [index, source] of sources.entries()) {
    const marker = `[${source.citation}]`;
    const hits = citations.filter((hit) => hit.citation === source.citation);
    for (let start = text.indexOf(marker); start >= 0; start = text.indexOf(marker, start + 1)) {
      const before = text.slice(0, start).trimEnd();
      const quoted = hits.find((hit) => before.endsWith(hit.quote?.trim()));
      const claim = claims.findLast((one) => one.start <= [...before].length && one.status !== "not_a_claim");
      const quote = quoted?.quote ?? (claim?.citations[0] === source.citation ? claim.quote : source.quote);
      const chip = citationLink(".chip", source.pin, quote, `${index + 1}`);
      chip.ariaLabel = `Source ${index + 1}: ${source.title || source.doc_id}`;
      const end = start + marker.length;
      const result = text[end] !== "[" && (quoted ? "quoted" : claim?.status === "supported" && "checked");
      // It stays with the last word, and follows the sentence's full stop.
      const stop = text[end] === "." ? "." : "";
      const replacement = h("span.cited", `${stop}\u00a0`, chip, result && h("small", icon("good"), result));
      yield { start: text[start - 1] === " " ? start - 1 : start, end: end + stop.length, replacement };
    }
  }
}

/** Chat models write `**bold**`. In a quotation, those signs are the document's own. */
function* emphases(text) {
  for (const { 0: whole, 1: sign, index } of text.matchAll(/(\*\*)\S.*?\1/g)) {
    const [start, end] = [index + sign.length, index + whole.length - sign.length];
    yield { start, end, wrap: (node) => h("strong", node) };
    yield { start: index, end: start };
    yield { start: end, end: end + sign.length };
  }
}

function closest(hits, open) {
  if (!hits.length) return null;
  return h(
    "details.closest",
    { open },
    h("summary", "Closest passages, not offered as the answer"),
    h("div.stack", hits.map((hit) => hitCard(hit))),
  );
}
