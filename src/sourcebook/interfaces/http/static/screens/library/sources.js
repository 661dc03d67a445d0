// What is followed, and how each source's last sync went.

import { access, call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { go, isWebAddress } from "../../lib/links.js";
import { count, joined, moment, spoken } from "../../lib/words.js";
import { confirmed } from "../../widgets/dialog.js";
import { badge, empty, gapList, iconButton, note, said, toast } from "../../widgets/states.js";

export async function sources() {
  const { items } = await call("library/sources");
  if (items.length) return items.map(card);
  return empty(
    "library",
    "No sources",
    h("p", "A source is a folder, repository, site, page or bucket whose changes are followed."),
    h("p", "Add a web page under Documents, or any of them with ", h("code", "sourcebook add"), "."),
  );
}

function card({ source, kind, documents, synced_at, error, broken }) {
  const mayDrop = !access.read_only && (access.operator || isWebAddress(source));
  return h(
    "article.card.stack",
    h(
      "header.row.apart",
      h("div.row", h("strong.name", source), error && badge("bad", "Not in sync")),
      mayDrop && iconButton("trash", `Drop ${source}`, () => drop(source, documents)),
    ),
    h("p.muted", joined(spoken(kind), count(documents, "document"), synced_at && `last success ${moment(synced_at)}`)),
    error && note("bad", said(error)),
    broken.length > 0 &&
      h(
        "details",
        { open: broken.length <= 5 },
        h("summary", count(broken.length, "broken item")),
        gapList(broken.map((one) => ({ ...one, message: one.reason }))),
      ),
  );
}

function drop(source, documents) {
  confirmed({
    title: "Drop this source?",
    body: [h("p.muted", source), h("p", `It will no longer be followed, and its ${count(documents, "document")} will be deleted.`)],
    verb: "Drop",
    danger: true,
    act: async () => {
      await call("library/drop-source", { source });
      toast(`Dropped ${source}.`);
      go();
    },
  });
}
