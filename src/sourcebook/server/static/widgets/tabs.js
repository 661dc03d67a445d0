import { h } from "../lib/dom.js";
import { here, link } from "../lib/links.js";

/** A screen's heading, with links to its parts: `[path, label, params]`. */
export const tabs = (title, parts, current = here().path) =>
  h(
    "header.tabs",
    h("h1", title),
    h(
      "nav",
      { "aria-label": title },
      parts.map(([path, label, params]) =>
        h("a", { href: link(path, params), "aria-current": path === current && "page" }, label),
      ),
    ),
  );
