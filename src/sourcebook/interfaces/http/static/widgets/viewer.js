// The pane beside a screen, in which a citation opens.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { citing, isWebAddress } from "../lib/links.js";
import { place } from "../lib/words.js";
import { citationLink, fromTools } from "./hits.js";
import { pages } from "./pages.js";
import { marked, prose } from "./prose.js";
import { copyLink, iconButton, loading, note, said, toast } from "./states.js";

const FROM_A_TOOL = "A tool returned this during the run. It is not one of the documents.";

export const closeViewer = () => (location.hash = citing());

export function viewer(citation, quote) {
  const [heading, tools] = [h("div.title"), h("div.row")];
  const body = h("div.viewer-body", { tabindex: 0, "data-follows": !fromTools.has(citation), onchanged: recheck });
  const asked = { citation, quote };
  let shown;

  /** Draws it again only if the passage is no longer as shown, so that the reader keeps their place. */
  async function recheck() {
    const now = await call("view/passage", asked).catch(({ code }) => (code === "not_found" ? null : shown));
    if (JSON.stringify(now) !== JSON.stringify(shown)) loading(build, "Opening the source…", body);
  }

  async function build() {
    fill(heading, h("h2", "Source"));
    fill(tools);
    shown = null;
    const [setting, picture] = fromTools.has(citation)
      ? [{ hit: fromTools.get(citation), before: [], after: [] }, { note: FROM_A_TOOL }]
      : await Promise.all([call("view/passage", asked), call("view/page", asked)]);
    const { hit } = (shown = setting);
    fill(heading, h("h2", hit.title || hit.doc_id), h("p.muted", place(hit) || hit.doc_id));
    fill(tools, setting.has_original && iconButton("download", "Download the original", () => download(hit)));
    const text = () => passages(setting, quote);
    return [
      setting.notice && note("warn", said(setting.notice)),
      hit.notice && note("warn", hit.notice),
      picture.note && note("info", said(picture.note)),
      picture.image ? pages(asked, picture, setting.page_count, text) : text(),
    ];
  }

  return [
    h("header.row", heading, tools, copyLink(), iconButton("bad", "Close the source", closeViewer)),
    loading(build, "Opening the source…", body),
  ];
}

/** The passage within its section, slide or page. */
function passages({ hit, before, after, previous, next }, quote) {
  const start = quote && hit.quote ? hit.text.indexOf(hit.quote) : -1;
  const cited = prose(hit.text, start < 0 ? [] : [marked({ start, end: start + hit.quote.length }, "mark.quote")]);
  cited.classList.toggle("passage", before.length + after.length > 0);
  requestAnimationFrame(() => (cited.querySelector("mark") ?? cited).scrollIntoView({ block: "center" }));
  const others = (hits) => hits.map((other) => prose(other.text));
  return [
    h(hit.location.slide ? "div.paper.slide" : "div.paper", others(before), cited, others(after)),
    h(
      "nav.row.apart",
      { "aria-label": "The rest of the document" },
      h("span", previous && citationLink("", previous, null, "← Earlier")),
      isWebAddress(hit.source) && h("a", { href: hit.source, target: "_blank" }, "Open the web page"),
      isWebAddress(hit.link) && h("a", { href: hit.link, target: "_blank" }, "Open in the repository"),
      h("span", next && citationLink("", next, null, "Later →")),
    ),
  ];
}

async function download({ doc_id }) {
  try {
    const href = URL.createObjectURL(await call("view/original", { doc_id }, { responseType: "blob" }));
    h("a", { href, download: doc_id.split("/").at(-1) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast(said(error.message));
  }
}
