// Lays out a passage or an answer: headings, lists, tables, code and links. Its words stay exactly as they are.

import { h } from "../lib/dom.js";
import { isWebAddress } from "../lib/links.js";

const MARKER = String.raw`(?:[-*•]|\d{1,3}[.)]) `;
const BLOCK = new RegExp(
  [
    "^(?<fence>`{3,})[^\\n`]*\\n(?<code>[^]*?)(?:\\n\\k<fence>$|(?![^]))",
    String.raw`^#{1,6} (?<heading>.+)`,
    String.raw`(?<table>(?:^\|.*\|$\n?)+)`,
    String.raw`^(?<indent> *)(?<marker>${MARKER})(?<item>.+)`,
    String.raw`(?<paragraph>\S.*(?:\n(?![|\x60]|#+ | *${MARKER}).+)*)`,
  ].join("|"),
  "gmd",
);
const CODE = /(?<!`)(?<ticks>``?)(?<words>(?:(?!\k<ticks>).){1,500})\k<ticks>(?!`|(?<=\s`)\w)/dg;
const LINK = /\[(?<words>(?:[^[\]\n]|\[[^[\]\n]{0,50}\]){1,500})\]\((?<address>(?:[^()\s]|\([^()\s]*\))+)\)/dg;
const STRUCK = /~~(?<words>(?:(?!~~).){1,2000}?) ?\[struck out\]~~/dg;
const TAG = /\[(?<words>quoted|hidden)\](?!\()/dg;
const CELL = /(?<=(?<!\\)\|) ?(?<cell>(?:\\\||[^|])*?) ?(?=(?<!\\)\|)/dg;
const UNBROKEN = 12; // A date or a figure is not wrapped.
const RULE = /^[|: ]*-[-|: ]*$/;

/**
 * Each range has a `start`, an `end`, and either `wrap(node)`, which dresses its text,
 * or `replacement`, which stands in for it.
 */
export function prose(text, ranges = []) {
  const inline = (start, end) => dressed(text, start, end, [...ranges, ...markup(text, start, end, ranges)]);
  const blocks = [];
  for (const { groups, indices } of text.matchAll(BLOCK)) {
    const part = (name) => inline(...indices.groups[name]);
    if (groups.fence) blocks.push(h("pre", dressed(text, ...indices.groups.code, ranges)));
    else if (groups.heading) blocks.push(h("h3", part("heading")));
    else if (groups.table) blocks.push(grid(groups.table, indices.groups.table[0], inline));
    else if (groups.paragraph) blocks.push(h("p", { dir: "auto" }, part("paragraph")));
    else {
      if (!blocks.at(-1)?.matches("ul")) blocks.push(h("ul.items"));
      const style = { marginInlineStart: `${groups.indent.length * 0.6}em` };
      const marker = h("span", groups.marker.replace(/[-*]/, "•"));
      blocks.at(-1).append(h("li", { style, dir: "auto" }, marker, h("span", part("item"))));
    }
  }
  return h("div.prose", blocks);
}

export const marked = (range, selector = "mark") => ({ ...range, wrap: (node) => h(selector, node) });

/** The ranges that show a slice's inline code, links and the readers' marks, unless something else stands in for them. */
function markup(text, from, to, others) {
  const find = (pattern, dress) =>
    [...text.slice(from, to).matchAll(pattern)].map(({ indices, groups }) => {
      const [start, end, first, last] = [...indices[0], ...indices.groups.words].map((at) => from + at);
      return { start, end, first, last, wrap: (node) => dress(node, groups) };
    });
  const code = find(CODE, (node) => h("code", node));
  const isProse = (one) => !code.some(({ start, end }) => start < one.start && one.start < end);
  const links = find(LINK, (node, { address }) => linked(address, node)).filter(isProse);
  const struck = find(STRUCK, (node) => h("del", { title: "Struck out in the document" }, node)).filter(isProse);
  const tags = find(TAG, (node) => h("small.tag", node)).filter(isProse);
  const isFree = ({ start, end }) => !others.some((other) => !other.wrap && other.start < end && start < other.end);
  return [...code, ...links, ...struck, ...tags].filter(isFree).flatMap(({ start, end, first, last, wrap }) => [
    { start, end: first, replacement: "" },
    { start: first, end: last, wrap },
    { start: last, end, replacement: "" },
  ]);
}

/** An address that is not on the web is only a tooltip, since it cannot be opened from here. */
const linked = (address, node) =>
  isWebAddress(address)
    ? h("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, node)
    : h("abbr", { title: address }, node);

function grid(lines, offset, inline) {
  const rows = [...lines.matchAll(/.+/g)];
  const cells = (row, tag) =>
    [...row[0].matchAll(CELL)].map(({ indices, groups }) =>
      h(groups.cell.length > UNBROKEN ? tag : `${tag}.short`, inline(...indices.groups.cell.map((at) => offset + row.index + at))),
    );
  const isHeader = (at) => RULE.test(rows[at + 1]?.[0] ?? "");
  // A lone row is listed downwards, so that the cell that answers is never out of sight.
  if (rows.length === 3 && isHeader(0)) {
    const values = cells(rows[2], "td");
    return h("table.record", cells(rows[0], "th").map((name, at) => h("tr", name, values[at])));
  }
  const shown = rows.map((row, at) => !RULE.test(row[0]) && h("tr", cells(row, isHeader(at) ? "th" : "td")));
  return h("div.scrolls", { tabindex: 0 }, h("table", shown));
}

/** A slice of the text, cut wherever a range starts or ends. */
export function dressed(text, start, end, ranges) {
  const edges = ranges.flatMap((range) => [range.start, range.end]).filter((at) => start < at && at < end);
  const cuts = [...new Set([start, ...edges, end])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const from = cuts[index];
    const over = ranges.filter((range) => range.start <= from && to <= range.end);
    const replaced = over.find((range) => !range.wrap);
    if (replaced) return replaced.start === from && replaced.replacement;
    return over.reduce((node, range) => range.wrap(node), text.slice(from, to));
  });
}
