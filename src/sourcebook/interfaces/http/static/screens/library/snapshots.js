import { access, call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { link } from "../../lib/links.js";
import { joined } from "../../lib/words.js";
import { citationLink } from "../../widgets/hits.js";
import { badge, empty, iconButton, loading } from "../../widgets/states.js";
import { remove } from "./documents.js";

export function snapshots() {
  const list = h("div.stack", { "data-follows": true, onchanged: () => loading(listing, null, list) });
  return loading(listing, undefined, list);
}

async function listing() {
  const { items, pins } = await call("library/snapshots");
  if (items.length) return items.map((item) => card(item, pins[item.snapshot_id]));
  return empty(
    "library",
    "No snapshots",
    h("p", "A snapshot is the saved output of a live system, with its secrets redacted."),
    h("p", "Take one with ", h("code", "sourcebook snapshot"), "."),
  );
}

function card({ snapshot_id: id, title, collection, source, devices, commands, chunks, age, stale }, pin) {
  return h(
    "article.card",
    h(
      "header.row.apart",
      h("div.row", citationLink(".name", pin, null, title), stale && badge("warn", "Stale")),
      h(
        "div.row",
        h("a.button", { href: link("search", { collection }) }, "Search it"),
        !access.read_only && iconButton("trash", `Delete ${title}`, () => remove(title, id, chunks)),
      ),
    ),
    h("p.muted", joined(age, source, devices.join(", "), commands.join(", "))),
  );
}
