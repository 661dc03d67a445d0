import { access, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { screenAddress } from "../lib/links.js";
import { count, offsetsIn } from "../lib/words.js";
import { filterFields, nothingSelected, within } from "../widgets/filters.js";
import { hitCard } from "../widgets/hits.js";
import { marked } from "../widgets/prose.js";
import { queryForm } from "../widgets/query.js";
import { copyLink, corrections, empty, gaps, loading, note } from "../widgets/states.js";
import { leftMissingPage, offset, pager } from "../widgets/tabs.js";

const PAGE = 10;
const MODES = { hybrid: "Hybrid", lexical: "Keywords", semantic: "Meaning" };
const MODEL_FAILURES = ["model_unavailable", "model_changed"];

export function search(params) {
  const { q, mode = "hybrid", collection } = params;
  const onchange = ({ target }) => target.form.elements.q.value && target.form.requestSubmit();
  const choice = ([value, label]) =>
    h("label", h("input", { type: "radio", name: "mode", value, checked: value === mode, onchange }), label);
  const input = h("input", {
    name: "q",
    type: "search",
    value: q,
    required: true,
    autofocus: !q,
    autocomplete: "off",
    placeholder: "Words, or a “phrase in quotes”",
    "aria-label": "Search",
  });
  const box = queryForm(
    { collection },
    h("div.box", input, h("button.primary", "Search")),
    h("div.row", h("div.segments", { role: "radiogroup", "aria-label": "Mode" }, Object.entries(MODES).map(choice))),
    filterFields(params),
  );
  const snapshot = collection && note("info", "Searching ", h("strong", collection), " alone.");
  if (q) return h("div.column", box, snapshot, loading(() => results(params), "Searching…"));
  const lead = h("p.muted", "Find passages by their words, by their meaning, or by both.");
  return h("div.column.opening", h("h1", "Search the documents"), lead, box, snapshot);
}

async function results(params) {
  const { q: query, mode = "hybrid", collection } = params;
  const [address, start] = [screenAddress(), offset()];
  // A search by meaning finds its nearest passages however far they are, so they are judged. Keywords either occur or not.
  const rerank = mode !== "lexical" && access.reranks && !(mode === "hybrid" && !collection && (await hasEveryWord(params)));
  const asked = { query, mode, collection, offset: start, top_k: PAGE, rerank, correct: true };
  const { result, matches } = await call("view/search", { ...asked, ...within(params) });
  const { items, total } = result;
  if (address !== screenAddress() || leftMissingPage(total, PAGE)) return null;
  if (!items.length) return (await nothingSelected(params, result.gaps)) || miss(result);

  // A model that failed has judged nothing, and a gap says so.
  const isJudged = rerank && !result.gaps.some((gap) => MODEL_FAILURES.includes(gap.kind));
  const [good, weak] = [[], []];
  for (const [at, hit] of items.entries()) {
    const range = offsetsIn(hit.text);
    const card = hitCard(hit, matches[at].map((match) => marked(range(...match))));
    (isJudged && hit.low_confidence ? weak : good).push(card);
  }
  const status = mode === "lexical" ? count(total, "passage") : "Best matches first";
  const more = pager(total, PAGE, "passages");
  const hasWords = items.some((hit) => hit.matched_terms.length);
  return [
    corrections(result.corrections),
    good.length > 0 && h("div.row.apart", h("p.muted", { role: "status" }, status), copyLink()),
    gaps(result.gaps, !good.length),
    good.length ? good : empty("search", `Nothing ${offset() ? "more " : ""}matches well`, h("p", "Try other words.")),
    weak.length
      ? h("details.closest", { open: !good.length && (hasWords || offset() > 0) }, h("summary", "Weak matches"), h("div.stack", weak, more))
      : more,
  ];
}

/** If one passage has all the words, something matches well, and no model need say so. */
async function hasEveryWord(params) {
  const { items, terms } = await call("knowledge/search", { query: params.q, top_k: 1, ...within(params) });
  return items.some((hit) => terms.every((term) => hit.matched_terms.includes(term)));
}

function miss({ corrections: corrected, corpus_chunks, gaps: unseen }) {
  const advice = corpus_chunks ? "Try other words, or fewer filters." : "The library is empty.";
  return [corrections(corrected), gaps(unseen, true), empty("search", "No passage matches", h("p", advice))];
}
