// Narrows a question, a search or a list, and offers the values that the documents have.

import { call } from "../lib/api.js";
import { field, fill, form, h, select } from "../lib/dom.js";
import { go, here, link } from "../lib/links.js";
import { empty, note, said } from "./states.js";

const SUGGESTIONS = 50;

/** A small box whose text becomes the `q` of a screen. */
export function finder(path, value, label) {
  const input = h("input", { name: "q", type: "search", value, placeholder: label, "aria-label": label });
  return form(".finder", (values) => go(link(path, values)), input);
}

const labels = async () => (await call("library/labels")).values;

/** The values are fetched only once the filters are opened, since that reads every document's labels. */
export function filterFields({ type, version, meta, doc }) {
  const [types, versions] = [choice("type", type), choice("version", version)];
  const [ids, pairs, failure] = [h("datalist", { id: "ids" }), h("datalist", { id: "pairs" }), h("div")];
  const failed = ({ message }) => fill(failure, note("warn", "The values cannot be listed. ", said(message)));
  const input = (name, value, list, placeholder, oninput) =>
    h("input", { name, value, list: list.id, placeholder, autocomplete: "off", oninput });

  async function offerLabels() {
    const { doc_type = [], version = [], ...others } = await labels();
    offer(types, doc_type);
    offer(versions, version);
    const options = ([key, values]) => values.slice(0, SUGGESTIONS).map((value) => h("option", `${key}=${value}`));
    fill(pairs, Object.entries(others).map(options));
  }

  async function offerIds() {
    const containing = id.value;
    const { items } = await call("library/entries", { containing, limit: SUGGESTIONS });
    if (containing !== id.value) return;
    fill(ids, items.map(({ doc_id, title }) => doc_id && h("option", { value: doc_id }, title)));
  }

  let typing;
  const id = input("doc", doc, ids, "Any", () => {
    clearTimeout(typing);
    typing = setTimeout(() => offerIds().catch(failed), 250);
  });
  const ontoggle = ({ target }) => target.open && Promise.all([offerLabels(), offerIds()]).then(() => fill(failure), failed);
  return h(
    "details.filters",
    { open: Boolean(type || version || meta || doc), ontoggle },
    h("summary", "Filters"),
    h(
      "div.fields",
      field("Type", types),
      field("Version", versions),
      field("Document", id),
      field("Metadata", input("meta", meta, pairs, "date>=2025")),
    ),
    ids,
    pairs,
    failure,
  );
}

const choice = (name, value) => select({ name }, [["", "Any"], ...(value ? [[value, value]] : [])], value);

function offer(list, values) {
  const listed = new Set([...list.options].map((option) => option.value));
  list.append(...values.filter((value) => !listed.has(value)).map((value) => h("option", { value }, value)));
}

/** For a request that found no passage: what to show instead of a miss, if its filters left no document. */
export async function nothingSelected({ type, version, meta, doc }, gaps) {
  if (!(type || version || meta || doc)) return null;
  const { doc_type: types = [], version: versions = [] } = type || version ? await labels() : {};
  const absent = (noun, value, values) => value && !values.includes(value) && `No document has the ${noun} “${value}”.`;
  const reason =
    absent("type", type, types) ||
    absent("version", version, versions) ||
    gaps.find(({ kind, message }) => kind === "not_searched" && message.includes("nothing was searched"))?.message;
  const { path, params } = here();
  const unfiltered = h("a.button", { href: link(path, { q: params.q, mode: params.mode }) }, "Try without filters");
  return reason && empty("search", "The filters leave nothing to search", h("p", said(reason)), unfiltered);
}

/** The fields as the API takes them. */
export function within({ type, version, meta, doc }) {
  const typed = [type && `doc_type=${type}`, version && `version=${version}`, ...(meta ?? "").split(";")];
  return { text_filters: typed.map((one) => one?.trim()).filter(Boolean), doc_id: doc };
}
