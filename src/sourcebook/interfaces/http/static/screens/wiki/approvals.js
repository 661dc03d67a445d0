import { call } from "../../lib/api.js";
import { fill, h, redraw, table } from "../../lib/dom.js";
import { go, link } from "../../lib/links.js";
import { count, moment, number, spoken } from "../../lib/words.js";
import { badge, empty, note, toast } from "../../widgets/states.js";
import { offset, pager } from "../../widgets/tabs.js";

const PAGE = 20;
const TONES = { accepted: "good", rejected: "bad", superseded: "info" };
const MARKUP = /\[\[[^[\]|]*\||\]\]|^> ?|\\(?=[^\w\s]|_)/g;
const COUNTS = ["Pending", "Accepted", "Rejected", "Superseded"];
const LINES = { add: "ins", remove: "del", context: "span" };

export const approvals = ({ id }, state) => (id ? bundle(id) : listing(state.approvals));

function listing(items) {
  if (!items.length) return empty("check", "Nothing to approve", h("p", "A compile can hold its changes here."));
  const row = (item) =>
    h(
      "tr",
      h("td", h("a.name", { href: link("wiki/approvals", { id: item.approvalId }) }, `Compile of ${moment(item.createdAt)}`)),
      COUNTS.map((label) => h("td", { "data-label": label }, number(item[`${label.toLowerCase()}Count`]))),
    );
  return table(["Changes", ...COUNTS], items.map(row));
}

/** A decision draws it again in `place`, so that the reviewer keeps their place in a long list. */
async function bundle(approval_id, place = h("div.stack")) {
  const asked = { approval_id, offset: offset(), limit: PAGE };
  const { createdAt, entryCount, pendingCount, notes, entries } = await call("wiki/approval", asked);
  const failure = h("div");

  function decisions(targets, all = "") {
    const decide = (decision) => async () => {
      try {
        const { updatedEntries, pendingCount: left } = await call("wiki/review", { approval_id, decision, targets });
        toast(`${spoken(decision)}ed ${count(updatedEntries.length, "change")}.`);
        if (place.isConnected) left ? await bundle(approval_id, place) : go();
      } catch (error) {
        fill(failure, note("bad", error.message)).scrollIntoView({ block: "center" });
      }
    };
    return h(
      "div.row",
      h("button", { onclick: decide("reject") }, `Reject${all}`),
      h(all ? "button.primary" : "button", { onclick: decide("accept") }, `Accept${all}`),
    );
  }

  const card = ({ pageId, title, changeType, status, nextPath, previousPath, editedByHand, hunks }) =>
    h(
      "article.card.change",
      h(
        "header.row.apart",
        h("div", h("h3", title), h("small", `${spoken(changeType)} ${nextPath ?? previousPath}`)),
        status === "pending" ? decisions([pageId]) : badge(TONES[status], spoken(status)),
      ),
      status === "pending" && editedByHand && note("warn", "Accepting replaces an edit that was made by hand."),
      hunks.length > 0 && h("pre.diff", { tabindex: 0 }, hunks.map(hunk)),
    );
  return redraw(
    place,
    h(
      "div.row.apart",
      h("div", h("h2", `Compile of ${moment(createdAt)}`), h("p.muted", `${count(pendingCount, "change")} pending`)),
      pendingCount > 0 && decisions(undefined, " all"),
    ),
    notes && note("info", notes),
    failure,
    entries.map(card),
    pager(entryCount, PAGE, "changes"),
  );
}

const hasWords = ({ value }) => value.replace(MARKUP, "").trim();
const hunk = ({ lines }) =>
  h("div", lines.filter(hasWords).map(({ type, value, parts }) => h(LINES[type], (parts ?? [value]).map(words))));

/** Every second part of a line is what changed in it. Link targets and escapes are left out. */
const words = (part, at) => (at % 2 && part ? h("mark", part) : part.replace(MARKUP, ""));
