import { fill, form, h } from "../lib/dom.js";
import { note, said, toast } from "./states.js";

/** Asks for one of `choices`, each a value and its label. Gives the form's values with that `choice`, or null. */
export function chosen({ title, body, choices }) {
  return new Promise((resolve) => {
    const submit = (values) => {
      resolve(values);
      dialog.close();
    };
    const cancel = h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Cancel");
    const buttons = choices.map(([value, label]) => h("button", { name: "choice", value }, label));
    const dialog = open(title, submit, body, h("div.row.end", cancel, buttons));
    dialog.addEventListener("close", () => resolve(null));
  });
}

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
      if (dialog.open) fill(failure, note("bad", said(error.message)));
      else toast([`${verb} failed. `, said(error.message)]);
    }
    button.disabled = false;
  }

  const dialog = open(title, submit, body, failure, h("div.row.end", cancel, button));
}

function open(title, submit, ...children) {
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    form(".stack", submit, h("h2", title), children),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
