// The operator edits the agent's files, as a form or as text. The server validates before it writes.

import { call } from "../../lib/api.js";
import { field, fill, form, h } from "../../lib/dom.js";
import { go, link } from "../../lib/links.js";
import { confirmed } from "../../widgets/dialog.js";
import { fieldsFor } from "../../widgets/schema-form.js";
import { loading, note, said, toast } from "../../widgets/states.js";

/** Editors with unsaved changes, by path. They are kept while other screens are open. */
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

const editing = (params) => link("agents/files", params);

export async function files({ path, as, like }) {
  const { items } = await call("agent-files/list");
  path ??= items[0].path;
  const item = (one) => h("a", { href: editing({ path: one }), "aria-current": one === path && "page" }, one);
  const another = h("button", { onclick: () => create(path) }, "New file");
  return h(
    "div.split.files",
    h("nav.stack", { "aria-label": "Files" }, items.map((file) => item(file.path)), another),
    loading(async () => unsaved.get(path) ?? editor(await draftOf(path, like), as)),
  );
}

async function draftOf(path, like) {
  const draft = await call("agent-files/read", { path: like ?? path });
  return like ? { ...draft, path, version: null, problems: [] } : draft;
}

const create = (like) =>
  confirmed({
    title: "New file",
    body: field("Path", h("input", { name: "path", value: like, required: true }), `It starts as a copy of ${like}.`),
    verb: "Continue",
    act: ({ path }) => go(editing({ path, like, as: "text" })),
  });

function editor({ path, text, data, schema, version, problems }, as) {
  const isText = as === "text" || !data;
  const area = h("textarea.code", { rows: 24, spellcheck: "false", "aria-label": path }, text);
  const failure = h("div");
  const finish = (address) => {
    unsaved.delete(path);
    go(address);
  };

  async function save() {
    try {
      await call("agent-files/save", { path, version, ...(isText ? { text: area.value } : { data }) });
      toast(`Saved ${path}.`);
      finish(editing({ path, as }));
    } catch (error) {
      fill(failure, note("bad", h("strong", "Nothing was saved."), h("p.lines", said(error.message))));
    }
  }

  function changed() {
    unsaved.set(path, shown);
    modes.disabled = true; // The other mode would start from the saved file.
  }

  const mode = (value, label) => {
    const onchange = () => go(editing({ path, as: value }));
    const checked = isText === (value === "text");
    return h("label", h("input", { type: "radio", name: "as", checked, onchange }), label);
  };
  const modes = h("fieldset.segments", { disabled: !data || !version }, mode("form", "Form"), mode("text", "Text"));
  const shown = form(
    ".card.editor",
    save,
    h("header.row.apart", h("h2", path), modes),
    problems.map(({ line, message, suggestion }) => note("warn", line && `Line ${line}: `, `${message} ${suggestion}`)),
    h("div.stack", { oninput: changed }, isText ? area : fieldsFor(schema, data)),
    h(
      "footer.row",
      failure,
      h("button.primary", "Check and save"),
      h("button", { type: "button", onclick: () => finish(editing(version ? { path, as } : {})) }, "Discard"),
    ),
  );
  return shown;
}
