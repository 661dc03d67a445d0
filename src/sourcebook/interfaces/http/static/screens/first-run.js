// What an empty library shows instead of a question box.

import { access } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/links.js";
import { empty } from "../widgets/states.js";
import { adder } from "./library/adding.js";

export function firstRun() {
  if (access.read_only) {
    const advice = "This token can only read. Ask the server's operator to add some.";
    return empty("library", "There are no documents yet", h("p", advice));
  }
  const onward = h("button.primary", { hidden: true, onclick: () => go() }, "Ask a question");
  const namespace = access.namespace === "default" ? "" : ` --namespace ${access.namespace}`;
  return h(
    "div.column.opening",
    h("header.row.apart", h("h1", "Start with a few documents"), onward),
    h("p.muted", "Add files, then ask about them. Each answer shows the page it came from."),
    adder((report) => (onward.hidden &&= !report)),
    h("p.muted", "To follow a whole folder, run ", h("code", `sourcebook add FOLDER${namespace}`)),
  );
}
