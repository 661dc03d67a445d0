// The operator edits the agent's files, as a form or as text. The server validates before it writes.

import { call } from "../../lib/api.js";
import { field, fill, form, h } from "../../lib/dom.js";
import { go, link } from "../../lib/links.js";
import { confirmed } from "../../widgets/dialog.js";
import { fieldAt, fieldsFor } from "../../widgets/schema-form.js";
import { loading, note, said, toast } from "../../widgets/states.js";

/** Editors with unsaved changes, by path. They are kept while other screens are open. */
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

const editing = (params) => link("agents/files", params);

export async function files({ path, as }) {
  const { items } = await call("agent-files/list");
  path ??= items[0].path;
  const paths = new Set([...items.map((file) => file.path), ...unsaved.keys()]);
  const item = (one) =>
    h("a", { href: editing({ path: one }), "aria-current": one === path && "page" }, one, unsaved.has(one) && " (unsaved)");
  const another = h("button", { onclick: () => create(path) }, "New file");
  return h(
    "div.split.files",
    h("nav.stack", { "aria-label": "Files" }, [...paths].map(item), another),
    loading(async () => unsaved.get(path) ?? editor(await call("agent-files/read", { path }), as)),
  );
}

/** Opens `edited` as the unsaved text of a file. */
function reopen(file, edited) {
  unsaved.set(file.path, editor(file, "text", edited));
  go(editing({ path: file.path, as: "text" }));
}

/** A file that is not there yet is null. A name that the agent cannot have is an error. */
const existing = (path) =>
  call("agent-files/read", { path }).catch((error) => (error.code === "not_found" ? null : Promise.reject(error)));

const create = (like) =>
  confirmed({
    title: "New file",
    body: field("Path", h("input", { name: "path", value: like, required: true }), `It starts as a copy of ${like}.`),
    verb: "Continue",
    async act({ path }) {
      if (unsaved.has(path) || (await existing(path))) throw new Error(`${path} exists already. Choose another name.`);
      reopen({ path, text: "", version: null, problems: [] }, (await existing(like))?.text ?? "");
    },
  });

function editor({ path, text, data, schema, version, problems }, as, edited) {
  const isText = as === "text" || !data;
  const area = h("textarea.code", { rows: 24, spellcheck: "false", "aria-label": path });
  area.value = edited ?? text;
  const fields = h("fieldset.stack", { oninput: changed }, isText ? area : fieldsFor(schema, data));
  const failure = h("div");
  const content = () => (isText ? { text: area.value } : { data });
  const button = (label, onclick) => h("button", { type: "button", onclick }, label);
  const finish = (address) => {
    unsaved.delete(path);
    if (shown.isConnected) go(address); // The reply may come when another screen is open.
  };

  async function save() {
    for (const marked of fields.querySelectorAll("[aria-invalid]")) marked.removeAttribute("aria-invalid");
    fields.disabled = true; // What is typed now would not be saved.
    const error = await call("agent-files/save", { path, version, ...content() }).then(() => null, (thrown) => thrown);
    fields.disabled = false;
    if (error) return refused(error);
    toast(`Saved ${path}.`);
    finish(editing({ path, as }));
  }

  function refused({ code, message, problems: found = [] }) {
    const reasons = found.length ? found.map(explained) : h("p.lines", said(message));
    const remedy = code === "conflict" && button("Combine both versions", () => combine().catch(refused));
    fill(failure, note("bad", h("strong", "Nothing was saved."), reasons, remedy));
    found.filter((one) => one.file === path).reverse().forEach(pointAt);
  }

  async function combine() {
    const now = await call("agent-files/merge", { path, base: text, ...content() });
    reopen({ path, text: now.saved, version: now.version, problems: [] }, now.merged);
    toast("Both versions are combined. Look it over, and save.");
  }

  function explained(problem) {
    const { file, line, keys, message, suggestion } = problem;
    const place =
      file === path
        ? line && h("button.quiet", { type: "button", onclick: () => pointAt(problem) }, isText ? `Line ${line}` : keys.join(".") || "File")
        : h("a", { href: editing({ path: file, as: "text" }) }, line ? `${file}, line ${line}` : file);
    return h("p", place, " ", said(`${message} ${suggestion}`));
  }

  function pointAt({ line, keys }) {
    const control = isText ? area : fieldAt(data, keys);
    if (isText && line) {
      const lines = area.value.split("\n");
      const end = lines.slice(0, line).join("\n").length;
      area.setSelectionRange(end - (lines[line - 1]?.length ?? 0), end);
    }
    control?.setAttribute("aria-invalid", "true");
    control?.focus();
    if (!isText) control?.scrollIntoView({ block: "center" });
  }

  const remove = () =>
    confirmed({
      title: `Delete ${path}?`,
      body: h("p", "It is removed from the disk. This cannot be undone."),
      verb: "Delete",
      danger: true,
      act: () => call("agent-files/delete", { path, version }).then(() => finish(editing({}))),
    });

  function changed() {
    unsaved.set(path, shown);
    modes.disabled = true; // The other mode would start from the saved file.
  }

  const mode = (value, label) => {
    const onchange = () => go(editing({ path, as: value }));
    const checked = isText === (value === "text");
    return h("label", h("input", { type: "radio", name: "as", checked, onchange }), label);
  };
  const modes = h("fieldset.segments", { disabled: !data }, mode("form", "Form"), mode("text", "Text"));
  const shown = form(
    ".card.editor",
    save,
    h("header.row.apart", h("h2", path), modes),
    problems.map((problem) => note("warn", explained(problem))),
    fields,
    h(
      "footer.row",
      failure,
      h("button.primary", "Check and save"),
      button("Discard", () => finish(editing(version ? { path, as } : {}))),
      version && h("button.quiet.remove", { type: "button", onclick: remove }, "Delete"),
    ),
  );
  return shown;
}
