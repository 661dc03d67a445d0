// Narrows a question, a search or a list.

import { field, form, h } from "../lib/dom.js";
import { go, link } from "../lib/links.js";

/** A small box whose text becomes the `q` of a screen. */
export function finder(path, value, label) {
  const input = h("input", { name: "q", type: "search", value, placeholder: label, "aria-label": label });
  return form(".finder", (values) => go(link(path, values)), input);
}

export function filterFields({ type, version, meta, doc }) {
  const input = (name, value, placeholder) => h("input", { name, value, placeholder, autocomplete: "off" });
  return h(
    "details.filters",
    { open: Boolean(type || version || meta || doc) },
    h("summary", "Filters"),
    h(
      "div.fields",
      field("Type", input("type", type, "Any")),
      field("Version", input("version", version, "Any")),
      field("Document id", input("doc", doc, "Any")),
      field("Metadata", input("meta", meta, "tags=db; date>=2025-01")),
    ),
  );
}

/** The fields as the API takes them. */
export function within({ type, version, meta, doc }) {
  const typed = [type && `doc_type=${type}`, version && `version=${version}`, ...(meta ?? "").split(";")];
  return { text_filters: typed.map((one) => one?.trim()).filter(Boolean), doc_id: doc };
}
