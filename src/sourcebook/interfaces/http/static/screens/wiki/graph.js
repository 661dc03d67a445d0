// The graph, a screenful at a time. The server picks and places the nodes; each is a link to its own view.

import { call } from "../../lib/api.js";
import { h, svg } from "../../lib/dom.js";
import { link } from "../../lib/links.js";
import { count, number, spoken } from "../../lib/words.js";
import { finder } from "../../widgets/filters.js";
import { empty, iconButton, loading } from "../../widgets/states.js";
import { offset, pager } from "../../widgets/tabs.js";
import { pageLink } from "./pages.js";

const ZOOMS = [1, 1.4, 2];
const focusing = (focus) => link("wiki/graph", { focus });
const share = (value) => `${value * 100}%`;

export function graph({ q, focus = q }) {
  const trail = h("nav.row.trail", { "aria-label": "Place in the graph" }, h("a", { href: focusing() }, "Whole graph"));

  async function build() {
    const scene = await call("wiki/graph", { focus, offset: offset() });
    if (focus && !scene.trail.length) return unknown(focus, scene.suggestions);
    if (!scene.spots.length) return empty("wiki", "The graph has no nodes");
    const last = scene.trail.at(-1);
    trail.append(...scene.trail.map(({ id, label }) => h("a", { href: focusing(id) }, label)));
    if (last && last.type !== "community") trail.append(h("span.muted", degree(last.size, scene.total)));
    if (last?.path) trail.append(pageLink(last.path, "Open its page", ".button"));
    const types = [...new Set(scene.spots.map((spot) => spot.type))].sort();
    const listed = types.includes("community") ? "communities" : "nodes";
    if (!last) trail.append(h("span.muted", `${number(scene.total)} ${listed}. Choose one to look closer.`));
    return [
      canvas(scene, last?.id),
      h(
        "div.row.apart",
        pager(scene.total, scene.pageSize, listed),
        h("ul.plain.row.legend", types.map((type) => h("li", { "data-type": type }, h("i"), spoken(type)))),
      ),
    ];
  }

  return [h("div.row.apart", trail, finder("wiki/graph", q, "Find a node")), loading(build, "Laying out the graph…")];
}

/** The degree also counts the nodes that share a source with it, which are not drawn. */
const degree = (size, linked) =>
  `Degree ${number(size)}` + (size > linked ? `: ${number(linked)} linked, ${number(size - linked)} through a source` : "");

const unknown = (name, suggestions) =>
  empty(
    "search",
    `No node is named “${name}”`,
    suggestions.length > 0 &&
      h("p.row", "Did you mean", suggestions.map(({ id, label }) => h("a", { href: focusing(id) }, label))),
  );

function canvas({ spots, ties }, centre) {
  const byId = new Map(spots.map((spot) => [spot.id, spot]));
  const largest = Math.max(1, ...spots.map((spot) => spot.size));
  const lines = ties.map(({ source, target, relation }) => {
    const [a, b] = [byId.get(source), byId.get(target)];
    return svg("line", { x1: share(a.x), y1: share(a.y), x2: share(b.x), y2: share(b.y), "data-relation": relation });
  });
  const dots = spots.map(({ id, label, type, size, x, y }) => {
    const width = `${0.6 + 1.5 * Math.sqrt(size / largest)}rem`;
    const title = `${label}: ${spoken(type).toLowerCase()}, ${type === "community" ? count(size, "node") : `degree ${size}`}`;
    const events = { onpointerenter: () => light(id), onfocus: () => light(id), onpointerleave: light, onblur: light };
    const style = { left: share(x), top: share(y) };
    const attributes = { href: focusing(id), title, style, "data-type": type, "aria-current": id === centre && "true" };
    return h("a.spot", { ...attributes, ...events }, h("i", { style: { width } }), h("span", label));
  });

  /** Dims all but a node, its ties and their other ends. */
  function light(id) {
    const own = ties.filter((tie) => tie.source === id || tie.target === id);
    const near = new Set([id, ...own.flatMap((tie) => [tie.source, tie.target])]);
    lines.forEach((line, at) => line.classList.toggle("lit", own.includes(ties[at])));
    dots.forEach((dot, at) => dot.classList.toggle("dim", byId.has(id) && !near.has(spots[at].id)));
  }

  const field = h("div.plane", h("div", svg("svg", { "aria-hidden": "true" }, lines), dots));
  const drag = ({ buttons, movementX, movementY }) => buttons === 1 && frame.scrollBy(-movementX, -movementY);
  const frame = h("div.frame", { onmousemove: drag }, field);
  let level = 0;
  function zoom(step) {
    level = Math.min(Math.max(level + step, 0), ZOOMS.length - 1);
    field.style.setProperty("--zoom", ZOOMS[level]);
    frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
  }
  new ResizeObserver(() => zoom(0)).observe(frame); // A narrow frame left at its corner would show no node.
  const tools = [iconButton("plus", "Zoom in", () => zoom(1)), iconButton("minus", "Zoom out", () => zoom(-1))];
  return h("figure.graph", frame, h("div.zoom", tools));
}
