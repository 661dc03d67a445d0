import { call, stream } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { link, screenAddress } from "../lib/links.js";
import { count } from "../lib/words.js";
import { answerCard } from "../widgets/answer.js";
import { filterFields, nothingSelected, within } from "../widgets/filters.js";
import { prose } from "../widgets/prose.js";
import { queryForm } from "../widgets/query.js";
import { copyLink, loading } from "../widgets/states.js";
import { firstRun } from "./first-run.js";

export async function ask(params) {
  const address = screenAddress();
  const { documents } = await call("knowledge/stats");
  if (address !== screenAddress()) return null; // The form would keep its text under another screen's address.
  if (!documents && !params.q) return firstRun();
  const input = h("input", {
    name: "q",
    value: params.q,
    required: true,
    autofocus: !params.q,
    autocomplete: "off",
    placeholder: `Ask about ${params.doc ?? `your ${count(documents, "document")}`}`,
    "aria-label": "Question",
  });
  const box = queryForm({}, h("div.box", input, h("button.primary", "Ask")), filterFields(params));
  if (params.q) {
    const draft = h("div");
    return h("div.column", box, draft, loading(() => answer(params, draft), "Reading the documents…"));
  }
  return h(
    "div.column.opening",
    h("h1", "What do you want to know?"),
    h("p.muted", "Each sentence of the answer is checked against its source, which is one click away."),
    box,
  );
}

/** The citations get their numbers only with the whole answer, and are hidden until then. */
const markers = (text) =>
  [...text.matchAll(/ ?\[[^[\]\n]+#\d+\]/g)].map(({ 0: marker, index }) => ({ start: index, end: index + marker.length }));

/** `draft` shows each checked sentence as it comes, until the whole answer is there. */
async function answer(params, draft) {
  const show = (text) => text && draft.replaceChildren(h("div.card.arriving", prose(text, markers(text))));
  let found, claims;
  try {
    found = await stream("knowledge/ask-stream", { question: params.q, ...within(params) }, show);
    const isWritten = found.written_by && found.status === "answered";
    claims = isWritten ? (await call("knowledge/verify", { draft: found.text })).claims : [];
  } finally {
    draft.replaceChildren();
  }
  const isEmpty = !found.citations.length && !found.closest.length;
  return (isEmpty && (await nothingSelected(params, found.gaps))) || [
    answerCard(found, claims, copyLink()),
    found.status !== "answered" && h("p", h("a", { href: link("search", params) }, "Search for it instead")),
  ];
}
