// Adding files and web pages, each with its progress.

import { access, call, finished } from "../../lib/api.js";
import { field, fill, form, h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { count, day, joined, spoken } from "../../lib/words.js";
import { chosen, confirmed } from "../../widgets/dialog.js";
import { badge, gapList, note, said } from "../../widgets/states.js";

const A_FOLDER = "It is a folder. Drop the files in it, or follow it with `sourcebook add FOLDER`.";

/** `changed` is called after each job: with its report, or with nothing if it failed. */
export function adder(changed) {
  const jobs = h("ul.plain.jobs", { "aria-live": "polite" });
  const options = optionFields();
  let queue = Promise.resolve();

  // One at a time, so that a large drop stays within the server's limit on unfinished jobs.
  function enqueue(name, start) {
    const [row, run] = jobRow(name, start);
    jobs.append(row);
    queue = queue.then(run).then(changed);
  }

  const add = (file) => enqueue(file.name, uploadOf(file, labels(options)));
  const refuse = (name) => enqueue(name, () => Promise.reject(new Error(A_FOLDER)));
  const addUrl = (body) => {
    const asked = { ...body, ...labels(options) };
    enqueue(body.url, () => call("knowledge/add-url", asked));
  };
  return h("section.adder.stack", dropZone(add, refuse), urlForm(addUrl), options, jobs);
}

/** A line that shows a job, and the function that runs it. `start` gives the job, or null if it is called off. */
export function jobRow(name, start) {
  const [state, details] = [h("span.row", h("span.muted", "Waiting")), h("div.muted")];
  const show = (stage, value, max) => {
    const bar = h("progress", { "aria-label": stage, ...(max > 1 && { value, max }) });
    fill(state, h("span.muted", stage), bar);
  };
  async function run() {
    try {
      const job = await start(({ loaded, total }) => show("Uploading", loaded, total));
      if (!job) {
        fill(state, badge("none", "Cancelled"));
        return;
      }
      const report = await finished(job, ({ stage, done, total }) => show(stage ?? "Queued", done, total));
      const problems = [...report.failed, ...report.skipped].map((one) => ({ ...one, message: one.reason }));
      fill(state, badge(problems.length + report.gaps.length ? "warn" : "good", outcome(report)));
      fill(details, gapList([...problems, ...report.gaps]));
      return report;
    } catch (error) {
      fill(state, badge("bad", "Failed"));
      fill(details, said(error.message));
    }
  }
  return [h("li", h("div.row.apart", h("span.name", name), state), details), run];
}

function outcome(report) {
  const lists = ["added", "updated", "unchanged", "removed"].filter((name) => report[name].length);
  if (lists.flatMap((name) => report[name]).length === 1) return spoken(lists[0]);
  return lists.map((name) => `${report[name].length} ${name}`).join(", ") || "Nothing to do";
}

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

const uploadOf = (file, labelled) => async (onprogress) => {
  if (file.size > access.max_doc_mb * 2 ** 20) throw new Error(`It is over ${access.max_doc_mb} MB.`);
  const send = (if_exists) => {
    const body = new FormData();
    for (const [name, value] of Object.entries({ file, if_exists, ...labelled })) body.append(name, value);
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
  const all = { doc_type, version, passwords: password && [password], redact: Boolean(redact) };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
}

/** Nothing is stored until the preview is confirmed. */
function urlForm(add) {
  const [button, failure] = [h("button", "Preview"), h("div")];
  async function preview({ url }, sent) {
    button.disabled = true;
    try {
      confirmPages(await call("knowledge/preview-url", { url }), (scope_token) => {
        add({ url, scope_token });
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
  return form(".stack", preview, h("div.box", input, button), failure);
}

function confirmPages({ url, title, linked_pages: links, truncated, scope_token, message }, add) {
  const crawl = h("input", { type: "checkbox", name: "crawl" });
  confirmed({
    title: title ?? "Add this address?",
    body: [
      h("p.muted", url),
      message && note("info", message),
      links.length > 0 && [
        h("label", crawl, `Also add the ${count(links.length, "page")} that it links to`),
        h("ul.plain.linked", links.map((page) => h("li", page.title, h("small", page.url)))),
      ],
      truncated && note("info", "It has more links than one crawl may take."),
    ],
    verb: "Add",
    act: (values) => add(values.crawl && scope_token),
  });
}
