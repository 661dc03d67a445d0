import { access, call } from "../../lib/api.js";
import { field, h, table } from "../../lib/dom.js";
import { go, link } from "../../lib/links.js";
import { count, day, named } from "../../lib/words.js";
import { confirmed } from "../../widgets/dialog.js";
import { finder } from "../../widgets/filters.js";
import { citationLink } from "../../widgets/hits.js";
import { badge, empty, iconButton, loading, said, toast } from "../../widgets/states.js";
import { offset, pager } from "../../widgets/tabs.js";
import { adder, jobRow } from "./adding.js";

const PAGE = 50;

export function documents({ q }) {
  const [list, jobs] = [h("div.stack"), h("ul.plain.jobs", { "aria-live": "polite" })];
  const refresh = (text = null) =>
    loading(() => Promise.all([listing(q, { refresh, reindex }), access.operator && heldOut()]), text, list);

  const reindex = (entry) =>
    confirmed({
      title: entry ? `Reindex “${entry.title}”?` : "Reindex every document?",
      body: [
        h("p", "The kept originals are read again. Passages may be cut differently, which moves citations."),
        field("Password", h("input", { name: "password", type: "password" }), "Only for encrypted files."),
      ],
      verb: "Reindex",
      act: ({ password }) => {
        const asked = { doc_id: entry?.doc_id, passwords: password ? [password] : [] };
        const [row, run] = jobRow(entry?.title ?? "Every document", () => call("library/reindex", asked));
        jobs.append(row);
        run().then(() => refresh());
      },
    });

  return [
    !access.read_only && adder(() => refresh()),
    h(
      "div.row.apart",
      finder("library", q, "Filter by name"),
      !access.read_only && h("button", { onclick: () => reindex() }, "Reindex all"),
    ),
    jobs,
    refresh("Loading…"),
  ];
}

async function listing(q, actions) {
  const { items, total, pins } = await call("library/entries", { containing: q, offset: offset(), limit: PAGE });
  if (!items.length) return empty("library", q ? "No document has that in its name" : "No documents yet");
  const headings = ["Document", "Type", "Version", "Pages", "Added", h("span.unseen", "Actions")];
  const rows = items.map((item) => row(item, pins[item.doc_id], actions));
  return [table(headings, rows), pager(total, PAGE, "documents")];
}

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

function row(entry, pin, { refresh, reindex }) {
  const { doc_id, title, metadata, page_count, ingested_at, error, unread } = entry;
  const cell = (label, value) => h("td", { "data-label": label }, value != null && String(value));
  return h(
    "tr",
    h(
      "td",
      entry.chunks ? citationLink(".name", pin, null, title) : h("span.name", title),
      h("small", doc_id ?? named(entry.source)),
      error && h("p.trouble", badge("bad", doc_id ? "Last read failed" : "Failed"), said(error)),
      unread.map((part) => h("p.trouble", badge("warn", "Unread"), part)),
    ),
    cell("Type", metadata.doc_type),
    cell("Version", metadata.version),
    cell("Pages", page_count),
    cell("Added", ingested_at && day(ingested_at)),
    h(
      "td.actions",
      entry.chunks > 0 && iconButton("ask", `Ask about ${title}`, () => go(link("ask", { doc: doc_id }))),
      !access.read_only && [
        doc_id && iconButton("edit", `Edit ${title}`, () => edit(entry, refresh)),
        doc_id && iconButton("again", `Reindex ${title}`, () => reindex(entry), !entry.has_original),
        iconButton("trash", `Delete ${title}`, () => remove(title, doc_id ?? entry.source, entry.chunks, refresh)),
      ],
    ),
  );
}

function edit({ doc_id, title, metadata }, refresh) {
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
      refresh();
    },
  });
}

export function remove(title, target, passages, refresh) {
  const lost =
    `Its ${count(passages, "passage")} will no longer be found or cited. ` +
    "A file in a followed folder stays on the disk, and syncs leave it out.";
  confirmed({
    title: `Delete “${title}”?`,
    body: h("p", passages ? lost : "It will no longer be listed as a gap."),
    verb: "Delete",
    danger: true,
    act: async () => {
      await call("knowledge/remove", { target });
      toast(`Deleted “${title}”.`);
      refresh();
    },
  });
}
