import { call } from "../../lib/api.js";
import { form, h, sendOnEnter } from "../../lib/dom.js";
import { go } from "../../lib/links.js";
import { count, duration } from "../../lib/words.js";
import { answerCard } from "../../widgets/answer.js";
import { loading, note } from "../../widgets/states.js";
import { timeline } from "./runs.js";

/** The conversation outlives the screen, and ends with the tab. The server keeps none of it. */
const turns = h("div.stack.turns", { role: "log" });
const history = [];

export function chat(_, { name, topics, model }) {
  const attributes = { name: "question", rows: 1, required: true, autofocus: true, onkeydown: sendOnEnter };
  const input = h("textarea", { ...attributes, placeholder: `Ask ${name}`, "aria-label": "Message" });
  const send = ({ question }, sent) => {
    sent.reset();
    turn(h("p.question", { dir: "auto" }, question), "agent/run", { question, history });
  };
  const forget = () => {
    history.length = 0;
    turns.replaceChildren();
    go();
  };
  const writer = model ? `Answers are written by ${model}.` : "No chat model is set, so answers are quotations.";
  return h(
    "div.stack.chat",
    h("div.muted", topics.map((topic) => h("p", topic)), h("p", writer)),
    turns,
    form(".query", send, h("div.box", input, h("button.primary", "Send"))),
    h("p", h("button.quiet.restart", { onclick: forget }, "New conversation")),
  );
}

function turn(opening, operation, body) {
  async function reply() {
    const run = await call(operation, body);
    history.push({ question: run.question, answer: run.text });
    setTimeout(() => opening.scrollIntoView());
    const summary = `Timeline: ${count(run.trace.length, "step")} in ${duration(run.duration_ms)}`;
    return [
      answerCard(run, run.claims),
      run.flags.map((flag) => note("warn", flag)),
      run.pending.map(confirmation),
      h("details", h("summary", summary), timeline(run.trace)),
    ];
  }
  turns.append(opening, loading(reply, "Working…"));
  opening.scrollIntoView();
}

/** A tool call that was held back. The button runs exactly this call, once. */
function confirmation({ confirmation_id, server, tool, arguments: given, reason }) {
  const onclick = ({ target }) => {
    target.disabled = true;
    turn(h("p.question", `Run ${server}.${tool}`), "agent/confirm", { confirmation_id });
  };
  return note(
    "warn",
    h("p", h("strong", `${server}.${tool}`), " needs your confirmation. ", reason),
    h("pre", JSON.stringify(given, null, 2)),
    h("button", { onclick }, "Confirm this call"),
  );
}
