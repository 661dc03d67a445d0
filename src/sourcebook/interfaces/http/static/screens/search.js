import { call } from "../lib/api.js";
import { form, h } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { count, offsetsIn } from "../lib/words.js";
import { filterFields, within } from "../widgets/filters.js";
import { hitCard } from "../widgets/hits.js";
import { marked } from "../widgets/prose.js";
import { copyLink, corrections, empty, gaps, loading, note } from "../widgets/states.js";
import { offset, pager } from "../widgets/tabs.js";

const PAGE = 10;
const MODES = { hybrid: "Hybrid", lexical: "Keywords", semantic: "Meaning" };

export function search(params) {
  const { q, mode = "hybrid", rerank, collection } = params;
  const onchange = ({ target }) => target.form.elements.q.value && target.form.requestSubmit();
  const choice = (type, name, value, checked, label) =>
    h("label", h("input", { type, name, value, checked, onchange }), label);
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
  const modes = Object.entries(MODES).map(([name, label]) => choice("radio", "mode", name, name === mode, label));
  const box = form(
    ".query",
    (values) => go(link("search", { ...values, collection })),
    h("div.box", input, h("button.primary", "Search")),
    h(
      "div.row",
      h("div.segments", { role: "radiogroup", "aria-label": "Mode" }, modes),
      choice("checkbox", "rerank", "on", Boolean(rerank), "Rerank, and flag weak matches"),
    ),
    filterFields(params),
  );
  const snapshot = collection && note("info", "Searching ", h("strong", collection), " alone.");
  if (q) return h("div.column", box, snapshot, loading(() => results(params), "Searching…"));
  const lead = h("p.muted", "Find passages by their words, by their meaning, or by both.");
  return h("div.column.opening", h("h1", "Search the documents"), lead, box, snapshot);
}

async function results(params) {
  const { q: query, mode = "hybrid", rerank, collection } = params;
  const asked = { query, mode, collection, offset: offset(), top_k: PAGE, rerank: Boolean(rerank), correct: true };
  const { result, matches } = await call("view/search", { ...asked, ...within(params) });
  const { items, total } = result;
  const card = (hit, at) => {
    const range = offsetsIn(hit.text);
    return hitCard(hit, matches[at].map((match) => marked(range(...match))));
  };
  const advice = result.corpus_chunks ? "Try other words, or fewer filters." : "The library is empty.";
  return [
    corrections(result.corrections),
    items.length > 0 && h("div.row.apart", h("p.muted", { role: "status" }, count(total, "passage")), copyLink()),
    gaps(result.gaps, !items.length),
    items.length ? items.map(card) : empty("search", "No passage matches", h("p", advice)),
    pager(total, PAGE, "passages"),
  ];
}
