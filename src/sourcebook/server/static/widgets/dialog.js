import { fill, form, h } from "../lib/dom.js";
import { note, said } from "./states.js";

/** Asks before `act` runs on the fields in `body`. If that fails, the dialog stays open and says why. */
export function confirmed({ title, body, verb, danger, act }) {
  const failure = h("div");
  const button = h(danger ? "button.danger" : "button.primary", verb);
  const cancel = h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel");

  async function submit(values) {
    button.disabled = true;
    try {
      await act(values);
      dialog.close();
    } catch (error) {
      fill(failure, note("bad", said(error.message)));
    }
    button.disabled = false;
  }

  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    form(".stack", submit, h("h2", title), body, failure, h("div.row.end", cancel, button)),
  );
  document.body.append(dialog);
  dialog.showModal();
}
