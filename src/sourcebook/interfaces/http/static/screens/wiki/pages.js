import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { link } from "../../lib/links.js";
import { count, day, joined, spoken } from "../../lib/words.js";
import { finder } from "../../widgets/filters.js";
import { citationLink } from "../../widgets/hits.js";
import { badge, empty, loading } from "../../widgets/states.js";

const QUOTE_CHARS = 500;

export const pageLink = (path, label, selector = "") => h(`a${selector}`, { href: link("wiki", { path }) }, label);

export const pages = ({ q, path = "index.md" }) => [
  h("div.row.apart", finder("wiki", q, "Search the wiki"), (q || path !== "index.md") && pageLink(null, "Index")),
  loading(() => (q ? results(q) : page(path))),
];

async function results(query) {
  const { items } = await call("wiki/search", { query });
  const card = ({ path, title, kind, snippet }) =>
    h(
      "article.card",
      h("p.row", pageLink(path, title, ".name"), h("small", spoken(kind))),
      h("p.muted", snippet.split(/\[([^[\]]*)\]/).map((part, at) => (at % 2 ? h("mark", part) : part))),
    );
  return items.length ? items.map(card) : empty("search", "No page matches");
}

async function page(path) {
  const { page, elements, backlinks } = await call("wiki/page", { path });
  const { kind, sourceIds, nodeIds, updatedAt, freshness } = page;
  const sources = sourceIds.length && count(sourceIds.length, "source");
  const isDated = updatedAt && (sources || page.managedBy !== "system"); // The index and the graph's pages keep their first date.
  const facts = joined(spoken(kind), sources, isDated && day(updatedAt));
  return h(
    "div.split",
    h("article.card.prose.wiki-page", shown(elements)),
    h(
      "div.stack.about",
      h("p.row", h("span.muted", facts), freshness === "stale" && badge("warn", "Stale")),
      nodeIds.length > 0 && h("a", { href: link("wiki/graph", { focus: nodeIds[0] }) }, "Show in the graph"),
      backlinks.length > 0 && [
        h("h2", "Linked from"),
        h("ul.plain", backlinks.map((other) => h("li", pageLink(other.path, other.title)))),
      ],
    ),
  );
}

const shown = (elements, quote) =>
  elements.map((element, at) => {
    if (typeof element === "string") return element;
    const { tag, children, target, start } = element;
    if (tag === "page") return pageLink(target, shown(children));
    if (tag === "web") return h("a", { href: target, target: "_blank" }, shown(children));
    if (tag === "pin") return citationLink(".chip", target, quote ?? quoted(elements.slice(0, at)), "source");
    if (tag === "blockquote") return h(tag, shown(children, words(children[0]).slice(0, QUOTE_CHARS)));
    return tag === "table" ? h("div.scrolls", h(tag, shown(children))) : h(tag, { start }, shown(children, quote));
  });

/** The pin of a block quote marks its first paragraph in the source. */
const words = (element) => (typeof element === "string" ? element : (element?.children ?? []).map(words).join(""));

/** A pin ends the line that quotes its passage. */
const quoted = (line) => line.filter((part) => typeof part === "string").join("").match(/“(.*?)…?”[^”]*$/)?.[1];
