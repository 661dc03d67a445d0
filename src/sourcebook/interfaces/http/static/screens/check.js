import { call } from "../lib/api.js";
import { field, form, h } from "../lib/dom.js";
import { go, link, screenAddress } from "../lib/links.js";
import { keepingText } from "../lib/memory.js";
import { count, offsetsIn } from "../lib/words.js";
import { claimCard, outcome } from "../widgets/claims.js";
import { dressed } from "../widgets/prose.js";
import { badge, copyLink, gaps, loading } from "../widgets/states.js";

const HINT = "Cite as [on-call.md#2] or [on-call.md]. For a claim with no citation, a source is looked for.";

export function check({ draft, editing }) {
  const isChecked = draft && !editing;
  return h(
    "div.column",
    h("h1", "Check a draft"),
    isChecked ? loading(() => verdict(draft), "Checking each claim…") : editor(draft),
  );
}

function editor(draft) {
  const onkeydown = ({ key, ctrlKey, metaKey, target }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) target.form.requestSubmit();
  };
  const attributes = { name: "draft", rows: 12, required: true, autofocus: true, onkeydown };
  const box = form(
    ".stack",
    (values) => go(link("check", values)),
    h("p.muted", "Paste a text. Each claim in it is checked against the passage that it cites."),
    field("Draft", h("textarea", attributes, draft), HINT),
    h("div", h("button.primary", "Check")),
  );
  return keepingText(screenAddress(), box);
}

async function verdict(draft) {
  const { passed, claims, gaps: unseen } = await call("knowledge/verify", { draft });
  const stated = claims.filter((claim) => claim.status !== "not_a_claim");
  const [cards, range] = [stated.map((claim) => claimCard(claim, claim.pins)), offsetsIn(draft)];
  const marks = stated.map((claim, at) => {
    const [tone, title] = outcome(claim);
    const wrap = (node) => h(`mark.${tone}`, { title, onclick: () => cards[at].focus() }, node);
    return { ...range(claim.start, claim.end), wrap };
  });
  const supported = stated.filter((claim) => claim.status === "supported");
  const found = stated.filter((claim) => claim.supported_by);
  return [
    h(
      "article.card.verdict",
      h(
        "header.row.apart",
        h(
          "div.row",
          stated.length === 0 && badge("info", "No claims to check"),
          stated.length > 0 && (passed ? badge("good", "Passed") : badge("bad", "Failed")),
          stated.length > 0 && h("span.muted", `${supported.length} of ${count(stated.length, "claim")} supported`),
          found.length > 0 && h("span.muted", `A source was found for ${found.length} more.`),
        ),
        h("div.row", h("a.button", { href: link("check", { draft, editing: "on" }) }, "Edit"), copyLink()),
      ),
      h("p.draft", { dir: "auto" }, dressed(draft, 0, draft.length, marks)),
    ),
    gaps(unseen, !passed),
    h("ol.plain.stack", cards),
  ];
}
