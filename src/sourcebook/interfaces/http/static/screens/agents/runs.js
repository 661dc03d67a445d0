import { call } from "../../lib/api.js";
import { h, table } from "../../lib/dom.js";
import { link } from "../../lib/links.js";
import { count, duration, joined, moment, spoken } from "../../lib/words.js";
import { statusBadge } from "../../widgets/answer.js";
import { citationLink, fromTools } from "../../widgets/hits.js";
import { empty } from "../../widgets/states.js";

const STEPS = {
  "run.started": "Start",
  "decision.evaluated": "Decision",
  retrieval: "Search",
  "tool.called": "Tool call",
  "grounding.checked": "Grounding",
  "run.finished": "End",
};

export const runs = ({ id }) => (id ? one(id) : listing());

async function listing() {
  const { runs } = await call("agent/runs", { last: 50 });
  if (!runs.length) return empty("agents", "No runs yet", h("p", "Each question leaves its timeline here."));
  const row = ({ run_id: id, question, status, started_at, duration_ms }) =>
    h(
      "tr",
      h("td", h("a.name", { href: link("agents/runs", { id }) }, question)),
      h("td", statusBadge(status)),
      h("td", { "data-label": "Took" }, duration(duration_ms)),
      h("td", { "data-label": "Started" }, moment(started_at)),
    );
  return table(["Question", "Outcome", "Took", "Started"], runs.map(row));
}

async function one(run_id) {
  const { question, status, started_at, duration_ms, model_calls, trace } = await call("agent/trace", { run_id });
  const facts = joined(moment(started_at), duration(duration_ms), count(model_calls, "model call"));
  const outcome = h("p.row", statusBadge(status), h("span.muted", facts));
  return h("article.card.chat", h("h2", question), outcome, timeline(trace));
}

export function timeline(trace) {
  const isTeam = new Set(trace.map((event) => event.agent)).size > 1;
  return h("ol.plain.timeline", trace.map((event) => step(event, isTeam)));
}

function step({ kind, agent, at_ms, duration_ms, summary, detail: { pins = [], ...facts } }, isTeam) {
  const stated = Object.entries(facts).filter(([, value]) => value != null);
  const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const fact = ([name, value]) => [h("dt", spoken(name)), h("dd", written(value))];
  // A tool's result is not stored, so it opens only while this tab has the answer that cited it.
  const kept = pins.filter((pin) => kind !== "tool.called" || fromTools.has(pin));
  const timing = joined(isTeam && agent, `at ${duration(at_ms)}`, duration_ms >= 1 && `took ${duration(duration_ms)}`);
  return h(
    facts.passed === false ? "li.bad" : "li",
    { "data-kind": kind },
    h("div.row.apart", h("strong", STEPS[kind] ?? spoken(kind)), h("small", timing)),
    stated.length ? h("details", h("summary", summary), h("dl", stated.map(fact))) : h("p", summary),
    kept.length > 0 && h("p.row", kept.map((pin) => citationLink(".chip", pin, null, pin.replace(/~\w+$/, "")))),
  );
}
