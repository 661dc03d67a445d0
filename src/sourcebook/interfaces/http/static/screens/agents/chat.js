import { call } from "../../lib/api.js";
import { fill, form, h, sendOnEnter } from "../../lib/dom.js";
import { go, link } from "../../lib/links.js";
import { keepingText, recall, remember } from "../../lib/memory.js";
import { count, duration } from "../../lib/words.js";
import { answerCard } from "../../widgets/answer.js";
import { loading, note, said } from "../../widgets/states.js";
import { timeline } from "./runs.js";

/** A reply belongs to the conversation that asked for it, however late it comes. */
const started = () => ({ turns: h("div.stack.turns", { role: "log" }), exchanges: [] });

/** The conversation outlives the screen and a reload, and ends with the tab. The server keeps only its waiting calls. */
let current;
const waiting = h("div.stack.waiting");
let listings = 0;

export function chat(_, { name, topics, model }) {
  current ??= resumed();
  const attributes = { name: "question", rows: 1, required: true, autofocus: true, onkeydown: sendOnEnter };
  const input = h("textarea", { ...attributes, placeholder: `Ask ${name}`, "aria-label": "Message" });
  const send = ({ question }, sent) => {
    sent.reset();
    const history = runsOf(current).map((run) => ({ question: run.question, answer: run.text }));
    turn(question, () => call("agent/run", { question, history }), lostRun);
  };
  const restart = () => {
    withdraw(current);
    current = started();
    keep();
    go();
  };
  const writer = model ? `Answers are written by ${model}.` : "No chat model is set, so answers are quotations.";
  showWaiting();
  return h(
    "div.stack.chat",
    h("div.muted", topics.map((topic) => h("p", topic)), h("p", writer)),
    current.turns,
    waiting,
    keepingText("message", form(".query", send, h("div.box", input, h("button.primary", "Send")))),
    h("p", h("button.quiet.restart", { onclick: restart }, "New conversation")),
  );
}

const runsOf = ({ exchanges }) => exchanges.flatMap(({ run }) => run ?? []);
const keep = () => remember("conversation", current.exchanges);
const asked = (message) => h("p.question", { dir: "auto" }, message);

function resumed() {
  const conversation = { ...started(), exchanges: recall("conversation") ?? [] };
  const shown = ({ message, run }) => [
    asked(message),
    h("div.stack", run ? reply(run) : note("warn", h("p", "No reply reached this page."), lostRun())),
  ];
  fill(conversation.turns, conversation.exchanges.map(shown));
  return conversation;
}

function reply(run) {
  const summary = `Timeline: ${count(run.trace.length, "step")} in ${duration(run.duration_ms)}`;
  return [
    answerCard(run, run.claims),
    run.flags.map((flag) => note("warn", said(flag))),
    h("details", h("summary", summary), timeline(run.trace)),
  ];
}

/** Sends `request` once, as it may call a tool. If the reply is lost, `lost` is given a way to send another. */
function turn(message, request, lost) {
  const conversation = current;
  const [exchange, opening] = [{ message }, asked(message)];
  const place = h("div.stack");
  const scroll = () => setTimeout(() => opening.scrollIntoView());
  const attempt = (asking) => loading(() => asking().then(arrived, failed).finally(scroll), "Working…", place);

  async function arrived(run) {
    exchange.run = run;
    keep();
    await (conversation === current ? showWaiting() : withdraw(conversation));
    return reply(run);
  }

  function failed({ code, message }) {
    showWaiting();
    return note("bad", h("p", said(message)), [undefined, "server_error"].includes(code) && lost(attempt));
  }

  conversation.exchanges.push(exchange);
  keep();
  conversation.turns.append(opening, attempt(request));
  opening.scrollIntoView();
}

const lostRun = () =>
  h("p", "The agent may have called tools. Look in ", h("a", { href: link("agents/runs") }, "Runs"), " before you ask again.");

/** Lists the calls that the server holds. If it cannot be reached, those that are shown stay. */
async function showWaiting() {
  const listing = ++listings;
  const found = await call("agent/pending").catch(() => null);
  if (found && listing === listings) fill(waiting, found.pending.map(confirmation));
}

/** Some of them are decided already, and so are refused. */
async function withdraw(conversation) {
  const calls = runsOf(conversation).flatMap((run) => run.pending);
  await Promise.allSettled(calls.map(({ confirmation_id }) => call("agent/decline", { confirmation_id })));
  await showWaiting();
}

/** A tool call that was held back. The first button makes exactly this call, once. */
function confirmation({ confirmation_id, server, tool, arguments: given, reason }) {
  async function outcome() {
    const { pending } = await call("agent/pending");
    if (!pending.some((one) => one.confirmation_id === confirmation_id)) return call("agent/outcome", { confirmation_id });
    throw { code: "not_found", message: "Your decision did not reach the server. The call still waits." };
  }
  const lost = (attempt) => [
    h("p", "Your decision may have arrived all the same. Checking runs nothing."),
    h("button", { onclick: () => attempt(outcome) }, "Check what happened"),
  ];
  const decide = (verb, operation) => () => {
    shown.remove();
    turn(`${verb} ${server}.${tool}`, () => call(operation, { confirmation_id }), lost);
  };
  const shown = note(
    "warn",
    h("p", h("strong", `${server}.${tool}`), " needs your confirmation. ", said(reason)),
    h("pre", JSON.stringify(given, null, 2)),
    h(
      "div.row",
      h("button", { onclick: decide("Run", "agent/confirm") }, "Confirm this call"),
      h("button", { onclick: decide("Do not run", "agent/decline") }, "Decline"),
    ),
  );
  return shown;
}
