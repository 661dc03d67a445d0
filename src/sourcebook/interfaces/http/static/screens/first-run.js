// What an empty library shows instead of a question box.

import { access, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/links.js";
import { empty } from "../widgets/states.js";
import { adder } from "./library/adding.js";

export function firstRun() {
  if (access.read_only) {
    const advice = "This token can only read. Ask the server's operator to add some.";
    return empty("library", "There are no documents yet", h("p", advice));
  }
  const onchanged = () => call("knowledge/stats").then(({ documents }) => (onward.hidden = !documents), () => (onward.hidden = false));
  const onward = h("button.primary", { hidden: true, onclick: () => go(), "data-follows": true, onchanged }, "Ask a question");
  return h(
    "div.column.opening",
    h("header.row.apart", h("h1", "Start with a few documents"), onward),
    h("p.muted", "Add files, then ask about them. Each answer shows the page it came from."),
    adder(),
    access.operator && h("p.muted", "To follow a whole folder, run ", h("code", "sourcebook add FOLDER")),
  );
}
