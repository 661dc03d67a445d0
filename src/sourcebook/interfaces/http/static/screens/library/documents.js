import { access, call } from "../../lib/api.js";
import { announceChange, field, h, table } from "../../lib/dom.js";
import { go, link } from "../../lib/links.js";
import { count, day, named } from "../../lib/words.js";
import { confirmed } from "../../widgets/dialog.js";
import { finder } from "../../widgets/filters.js";
import { citationLink } from "../../widgets/hits.js";
import { badge, empty, iconButton, loading, said, toast } from "../../widgets/states.js";
import { leftMissingPage, offset, pager } from "../../widgets/tabs.js";
import { adder } from "./adding.js";
import { enqueue } from "./jobs.js";

const PAGE = 50;

export function documents({ q }) {
  const list = h("div.stack", { "data-follows": true, onchanged: () => refresh(null) });
  const refresh = (text) => loading(() => Promise.all([listing(q, list), access.operator && heldOut()]), text, list);
  return [
    !access.read_only && adder(),
    h(
      "div.row.apart",
      finder("library", q, "Filter by name"),
      !access.read_only && h("button", { onclick: () => reindex() }, "Reindex all"),
    ),
    refresh("Loading…"),
  ];
}

async function listing(q, list) {
  const { items, total, pins } = await call("library/entries", { containing: q, offset: offset(), limit: PAGE });
  if (list.isConnected && leftMissingPage(total, PAGE)) return null;
  if (!items.length) return empty("library", q ? "No document has that in its name" : "No documents yet");
  const headings = ["Document", "Type", "Version", "Pages", "Added", h("span.unseen", "Actions")];
  return [table(headings, items.map((item) => row(item, pins[item.doc_id]))), pager(total, PAGE, "documents")];
}

const reindex = (entry) =>
  confirmed({
    title: entry ? `Reindex “${entry.title}”?` : "Reindex every document?",
    body: h("p", "The kept originals are read again. Passages may be cut differently, which moves citations."),
    verb: "Reindex",
    act: () =>
      enqueue(entry?.title ?? "Every document", ({ password }) =>
        call("library/reindex", { doc_id: entry?.doc_id, passwords: password ? [password] : [] }),
      ),
  });

async function heldOut() {
  const { paths } = await call("library/held-out");
  if (!paths.length) return null;
  return h(
    "details.held-out",
    h("summary", `${count(paths.length, "path")} held out of followed folders`),
    h("p.muted", said("Syncs leave these out. To let one in again, run `sourcebook add PATH`.")),
    h("ul.plain", paths.map((path) => h("li", h("code", path)))),
  );
}

function row(entry, pin) {
  const { doc_id, title, metadata, page_count, ingested_at, error, unread } = entry;
  const cell = (label, value) => h("td", { "data-label": label }, value != null && String(value));
  return h(
    "tr",
    h(
      "td",
      entry.chunks ? citationLink(".name", pin, null, title) : h("span.name", title),
      h("small", doc_id ?? named(entry.source)),
      error && h("p.trouble", badge("bad", doc_id ? "Last read failed" : "Failed"), said(error)),
      unread.map((part) => h("p.trouble", badge("warn", "Unread"), said(part))),
    ),
    cell("Type", metadata.doc_type),
    cell("Version", metadata.version),
    cell("Pages", page_count),
    cell("Added", ingested_at && day(ingested_at)),
    h(
      "td.actions",
      entry.chunks > 0 && iconButton("ask", `Ask about ${title}`, () => go(link("ask", { doc: doc_id }))),
      !access.read_only && [
        doc_id && iconButton("edit", `Edit ${title}`, () => edit(entry)),
        doc_id && iconButton("again", `Reindex ${title}`, () => reindex(entry), !entry.has_original),
        iconButton("trash", `Delete ${title}`, () => remove(title, doc_id ?? entry.alias, entry.chunks)),
      ],
    ),
  );
}

function edit({ doc_id, title, metadata }) {
  const input = (name, value) => h("input", { name, value });
  const shown = { title, doc_type: String(metadata.doc_type ?? ""), version: String(metadata.version ?? "") };
  confirmed({
    title: "Edit the document's labels",
    body: [
      field("Title", h("input", { name: "title", value: title, required: true })),
      field("Type", input("doc_type", shown.doc_type)),
      field("Version", input("version", shown.version)),
    ],
    verb: "Save",
    act: async (values) => {
      const changed = Object.entries(values).filter(([name, value]) => value !== shown[name]);
      const { title, ...labels } = Object.fromEntries(changed.map(([name, value]) => [name, value || null]));
      await call("library/update", { doc_id, title, metadata: labels });
      announceChange();
    },
  });
}

export function remove(title, target, passages) {
  const lost = passages ? `Its ${count(passages, "passage")} will no longer be found or cited.` : "It will no longer be listed.";
  confirmed({
    title: `Delete “${title}”?`,
    body: h("p", lost, " A file in a followed folder stays on the disk, and is left out from now on."),
    verb: "Delete",
    danger: true,
    act: async () => {
      await call("knowledge/remove", { target });
      toast(`Deleted “${title}”.`);
      announceChange();
    },
  });
}
