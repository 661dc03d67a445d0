// Uploads, web pages and reindexing, each a line with its progress. The lines outlive the screen, and a reload.

import { call } from "../../lib/api.js";
import { announceChange, fill, form, h } from "../../lib/dom.js";
import { recall, remember } from "../../lib/memory.js";
import { named, spoken } from "../../lib/words.js";
import { badge, gapList, said } from "../../widgets/states.js";

const POLL_MS = 400;
const RECONNECT_MS = 2000;
const NOT_SENT = "The page was closed before its turn came. Add it again.";
const UNCONFIRMED = "The server did not confirm it, so it may or may not have arrived. Sending it again does no harm.";

const rows = h("ul.plain.jobs", { "aria-live": "polite" });
const clear = h("button.quiet", { hidden: true, onclick: clearEnded }, "Clear finished");
export const jobList = h("div.job-list", rows, clear);

/** How many have not ended, for the menu. */
export const jobCount = h("span.chip", { hidden: true, title: "Still being added" });

/** Each has a `name`, a `phase` (`waiting`, `sending`, `started` or `ended`), and once started its `job`. */
const lines = new Map();
let queue = Promise.resolve();

const isUnsent = ({ phase }) => phase === "waiting" || phase === "sending";
addEventListener("beforeunload", (event) => [...lines.values()].some(isUnsent) && event.preventDefault());

/**
 * `start` is given `onprogress` and a `password` if one was asked for. It gives the job, or null to call it off.
 * They run one at a time, so that a large drop stays within the server's limit on unfinished jobs.
 */
export function enqueue(name, start) {
  lineFor(name, start).send();
}

/** Takes up what the page had in hand before it was loaded again. The files themselves are gone. */
export function resumeJobs() {
  for (const { name, phase, job } of recall("jobs") ?? []) {
    const line = lineFor(name);
    if (job) line.follow(job);
    else if (phase === "waiting") line.end("warn", "Not sent", NOT_SENT);
    else line.end("warn", "Not confirmed", UNCONFIRMED);
  }
}

function lineFor(name, start) {
  const [status, details] = [h("span.row"), h("div.stack.muted")];
  const row = h("li", h("div.row.apart", h("span.name", name), status), details);
  rows.append(row);

  function enter(phase, job) {
    lines.set(row, { name, phase, job });
    tally();
  }

  function show(stage, value, max) {
    fill(status, h("span.muted", stage), h("progress", { "aria-label": stage, ...(max > 1 && { value, max }) }));
  }

  function end(tone, outcome, ...explanation) {
    fill(status, badge(tone, outcome));
    fill(details, explanation);
    enter("ended");
  }

  function send(password) {
    fill(status, h("span.muted", "Waiting"));
    fill(details);
    enter("waiting");
    queue = queue.then(async () => {
      enter("sending");
      try {
        const job = await start({ password, onprogress: ({ loaded, total }) => show("Uploading", loaded, total) });
        await (job ? follow(job) : end("none", "Cancelled"));
      } catch (error) {
        const again = h("div", h("button", { onclick: () => send(password) }, "Send again"));
        if (!error.code) end("warn", "Not confirmed", UNCONFIRMED, again);
        else end("bad", "Failed", h("p", said(error.message)), isPassing(error) && again);
      }
    });
  }

  async function follow(job) {
    enter("started", job);
    try {
      report(await ended(job, show));
    } catch (error) {
      end("warn", "Outcome unknown", h("p", said(error.message), " The list of documents shows what is stored."));
    }
    announceChange();
  }

  function report({ status: result, report: found, error }) {
    const problems = found ? [...found.failed, ...found.skipped] : [error];
    const notes = [...problems.map(({ source, reason }) => ({ source, message: reason })), ...(found?.gaps ?? [])];
    // What concerns the file itself needs no name.
    const listed = gapList(notes.map((one) => (named(one.source) === name ? { ...one, source: "" } : one)));
    if (problems.some(({ code }) => code === "password_needed")) {
      end("warn", "Password needed", listed, start ? passwordForm(name, send) : "Add it again to give it.");
    } else if (result === "failed") end("bad", "Failed", listed);
    else end(notes.length ? "warn" : "good", summary(found), listed);
  }

  return { send, follow, end };
}

/** Whether a failure says nothing about the request itself, which may therefore succeed later. */
const isPassing = ({ code }) => [undefined, "rate_limited", "server_error", "store_error"].includes(code);

/** Follows a job until the server says that it has ended. It goes on there, whatever becomes of the connection. */
async function ended(job, show) {
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  let isConnected = true;
  while (job.status === "queued" || job.status === "running") {
    if (isConnected) show(job.stage ?? "Queued", job.done, job.total);
    else show("Reconnecting");
    await pause(isConnected ? POLL_MS : RECONNECT_MS);
    const now = await call("knowledge/job", { job_id: job.job_id }).catch((error) => {
      if (!isPassing(error)) throw error;
    });
    [job, isConnected] = [now ?? job, Boolean(now)];
  }
  return job;
}

function summary(report) {
  const lists = ["added", "updated", "unchanged", "removed"].filter((name) => report[name].length);
  if (lists.flatMap((name) => report[name]).length === 1) return spoken(lists[0]);
  return lists.map((name) => `${report[name].length} ${name}`).join(", ") || "Nothing to do";
}

function passwordForm(name, send) {
  const attributes = { name: "password", type: "password", required: true, autocomplete: "off" };
  const input = h("input", { ...attributes, placeholder: "Password", "aria-label": `Password of ${name}` });
  return form(".box", ({ password }) => send(password), input, h("button", "Unlock"));
}

function tally() {
  const open = [...lines.values()].filter(({ phase }) => phase !== "ended");
  remember("jobs", open);
  fill(jobCount, String(open.length)).hidden = !open.length;
  clear.hidden = open.length === lines.size;
}

function clearEnded() {
  for (const [row, { phase }] of lines) if (phase === "ended" && lines.delete(row)) row.remove();
  tally();
}
