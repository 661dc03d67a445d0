// The pages of a PDF or scan as pictures, with the quote's lines marked on the cited one.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { iconButton, loading, note, said } from "./states.js";

/** `text` builds the passage as text, for copying and for screen readers. */
export function pages(asked, cited, pageCount, text) {
  const [stage, label] = [h("div.stage"), h("span", { role: "status" })];
  const back = iconButton("back", "Previous page", () => turnTo(page - 1));
  const forward = iconButton("forward", "Next page", () => turnTo(page + 1));
  const toggle = (name, act) => {
    const onclick = () => act((button.ariaPressed = button.ariaPressed !== "true") === true);
    const button = h("button.quiet", { "aria-pressed": "false", onclick }, name);
    return button;
  };
  const zoom = toggle("Zoom", (on) => {
    stage.classList.toggle("zoomed", on);
    reveal(stage);
  });
  const asText = toggle("Text", (on) => (on ? fill(stage, text()) : turnTo(cited.page)));
  let page;

  function turnTo(wanted) {
    page = wanted;
    fill(label, `Page ${page} of ${pageCount}`);
    [back.disabled, forward.disabled, asText.ariaPressed] = [page <= 1, page >= pageCount, false];
    if (page === cited.page) fill(stage, sheet(cited));
    else loading(async () => sheet(await call("view/page", { ...asked, page })), "Drawing the page…", stage);
  }

  turnTo(cited.page);
  return [h("div.pager.row.apart", h("div.row", back, label, forward), h("div.row", zoom, asText)), stage];
}

function sheet({ page, image, boxes, note: why }) {
  if (!image) return note("info", said(why));
  const share = (value) => `${value * 100}%`;
  const highlight = ([left, top, right, bottom]) =>
    h("div.highlight", {
      style: { left: share(left), top: share(top), width: share(right - left), height: share(bottom - top) },
    });
  const picture = h("img", { src: image, alt: `Page ${page}`, onload: () => reveal(picture.parentNode) });
  return h("figure.sheet", picture, boxes.map(highlight));
}

const reveal = (within) =>
  within.querySelector(".highlight")?.scrollIntoView({ block: "center", inline: "center" });
