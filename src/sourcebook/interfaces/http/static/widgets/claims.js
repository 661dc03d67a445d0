// What the gate found about each claim.

import { h } from "../lib/dom.js";
import { citationLink } from "./hits.js";
import { prose } from "./prose.js";
import { badge, said } from "./states.js";

const OUTCOMES = {
  supported: ["good", "Supported"],
  unsupported: ["bad", "Unsupported"],
  contradicted: ["bad", "Contradicted"],
  uncited: ["warn", "No citation"],
  bad_citation: ["bad", "Bad citation"],
};

/** A tone and its words. Most pasted drafts cite nothing, so their true claims must stand out from the rest. */
export function outcome({ status, supported_by, quote }) {
  if (status !== "uncited" || !quote) return OUTCOMES[status];
  return supported_by ? ["info", "Source found, not cited"] : ["bad", "Contradicted, not cited"];
}

/** `pins` are by citation. A passage that has none gets no link. */
export function claimCard(claim, pins) {
  const { text, status, reason, quote, citations, supported_by } = claim;
  const cited = status !== "bad_citation" && citations[0];
  const opener = (citation, words, label) => pins[citation] && citationLink("", pins[citation], words, label);
  return h(
    "li.card.claim",
    { "data-status": status, tabindex: -1 },
    h("div", badge(...outcome(claim))),
    h("p.said", { dir: "auto" }, text),
    status !== "supported" && h("p.muted", said(reason ?? "")),
    quote && h("blockquote", prose(quote)),
    h(
      "p.row",
      cited && opener(cited, quote, `Open ${cited}`),
      supported_by && opener(supported_by, cited ? null : quote, `Open ${supported_by}, which supports it`),
    ),
  );
}
