// Adding files and web pages, each with its progress.

import { access, call } from "../../lib/api.js";
import { field, fill, form, h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { keepingText } from "../../lib/memory.js";
import { count, day, joined } from "../../lib/words.js";
import { chosen, confirmed } from "../../widgets/dialog.js";
import { note, said } from "../../widgets/states.js";
import { enqueue, jobList } from "./jobs.js";

const refusal = (message) => Promise.reject({ code: "invalid_argument", message });

export function adder() {
  const options = keepingText("options", optionFields());
  const add = (file) => enqueue(file.name, uploadOf(file, labels(options)));
  const follow = access.operator ? ", or follow it with `sourcebook add FOLDER`" : "";
  const refuse = (name) => enqueue(name, () => refusal(`It is a folder. Drop the files in it${follow}.`));
  const addUrl = (body) => {
    const asked = { ...body, ...labels(options) };
    enqueue(body.url, ({ password }) => call("knowledge/add-url", { ...asked, ...unlocking(password) }));
  };
  return h("section.adder.stack", dropZone(add, refuse), urlForm(addUrl), options, jobList);
}

const unlocking = (password) => password && { passwords: [password] };

function dropZone(add, refuse) {
  const onchange = () => {
    [...picker.files].forEach(add);
    picker.value = "";
  };
  const picker = h("input.unseen", { type: "file", multiple: true, onchange });
  const drag = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    for (const item of event.type === "drop" ? event.dataTransfer.items : []) {
      if (item.webkitGetAsEntry()?.isDirectory) refuse(item.getAsFile().name);
      else if (item.kind === "file") add(item.getAsFile());
    }
  };
  const zone = h(
    "label.drop",
    { ondragover: drag, ondragleave: drag, ondrop: drag },
    picker,
    icon("upload"),
    h("strong", "Drop files here, or choose them"),
    h("small", `PDF, Word, PowerPoint, Excel, HTML, Markdown, scans and more, up to ${access.max_doc_mb} MB`),
  );
  return zone;
}

const uploadOf = (file, labelled) => async ({ onprogress, password }) => {
  if (file.size > access.max_doc_mb * 2 ** 20) return refusal(`It is over ${access.max_doc_mb} MB.`);
  const send = (if_exists) => {
    const body = new FormData();
    for (const [name, value] of Object.entries({ file, if_exists, ...labelled, ...unlocking(password) })) body.append(name, value);
    return call("knowledge/upload", body, { onprogress });
  };
  try {
    return await send("fail");
  } catch (error) {
    if (error.code !== "conflict") throw error;
    const choice = await askAboutTakenName(file.name, error.doc_id);
    return choice && send(choice);
  }
};

/** Gives the upload's `if_exists`, or null to cancel it. */
async function askAboutTakenName(name, doc_id) {
  const { title, metadata, ingested_at } = await call("knowledge/get", { doc_id, include_chunks: false });
  const version = metadata.version && `version ${metadata.version}`;
  const answer = await chosen({
    title: `Another “${name}” is already stored`,
    body: [
      h("p", joined(title, metadata.doc_type, version, `added ${day(ingested_at)}`)),
      h("p.muted", "Replacing it deletes its text. If both are kept, the new file's name gets a number."),
      h("label", h("input", { type: "checkbox", name: "inherit" }), "When replacing, use the same title, type and version"),
    ],
    choices: [
      ["keep_both", "Keep both"],
      ["replace", "Replace"],
    ],
  });
  if (!answer) return null;
  return answer.choice === "replace" && answer.inherit ? "update" : answer.choice;
}

const optionFields = () =>
  form(
    "",
    () => {},
    h(
      "details.filters",
      h("summary", "Options for what you add next"),
      h(
        "div.fields",
        field("Type", h("input", { name: "doc_type", placeholder: "policy, runbook…" })),
        field("Version", h("input", { name: "version" })),
        field("Password", h("input", { name: "password", type: "password", autocomplete: "off" })),
        h("label", h("input", { name: "redact", type: "checkbox" }), "Redact secrets"),
      ),
    ),
  );

function labels(options) {
  const { doc_type, version, password, redact } = Object.fromEntries(new FormData(options));
  const all = { doc_type, version, ...unlocking(password), redact: Boolean(redact) };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
}

/** Nothing is stored until the preview is confirmed. */
function urlForm(add) {
  const [button, failure] = [h("button", "Preview"), h("div")];
  async function preview({ url, site }, sent) {
    button.disabled = true;
    try {
      const asked = { url, site: Boolean(site) };
      const found = await call("knowledge/preview-url", asked);
      if (!sent.isConnected) return; // Another screen is open by now. The address is kept.
      confirmPages(found, asked.site, (scope_token) => {
        add({ ...asked, scope_token });
        sent.reset();
      });
      fill(failure);
    } catch (error) {
      fill(failure, note("bad", said(error.message)));
    }
    button.disabled = false;
  }
  const attributes = { name: "url", type: "url", required: true, "aria-label": "Web address" };
  const input = h("input", { ...attributes, placeholder: "Or add a web page: https://…" });
  const site = h("label", h("input", { name: "site", type: "checkbox" }), "The whole site under this address");
  return keepingText("url", form(".stack.url", preview, h("div.box", input, button), site, failure));
}

function confirmPages({ url, title, linked_pages: links, truncated, scope_token, message }, isSite, add) {
  const crawl = h("input", { type: "checkbox", name: "crawl" });
  confirmed({
    title: title ?? "Add this address?",
    body: [
      h("p.muted", url),
      message && note("info", said(message)),
      links.length > 0 && [
        !isSite && h("label", crawl, `Also add the ${count(links.length, "page")} that it links to`),
        h("ul.plain.linked", links.map((page) => h("li", page.title, h("small", page.url)))),
      ],
      truncated && !isSite && note("info", "It has more links than one crawl may take."),
    ],
    verb: "Add",
    act: (values) => add(values.crawl && scope_token),
  });
}
