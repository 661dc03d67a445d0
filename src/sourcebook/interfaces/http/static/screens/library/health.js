import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, duration, number, percent } from "../../lib/words.js";
import { badge, gapList, loading } from "../../widgets/states.js";

const figures = (named) =>
  h("dl.figures", Object.entries(named).map(([name, value]) => h("div.card", h("dt", name), h("dd", value))));

export async function health() {
  const [stats, searches] = await Promise.all([call("knowledge/stats"), call("library/telemetry")]);
  const ifSearched = (figure) => (searches.query_count ? figure : "–");
  return [
    loading(findings, "Examining the store…"),
    h("h2", "Contents"),
    figures({
      Documents: number(stats.documents),
      Passages: number(stats.chunks),
      "Distinct words": number(stats.terms),
      "Not fully indexed": number(stats.pending_vectors),
    }),
    h("p.muted", `Model for search by meaning: ${stats.embedding_model ?? "none yet"}`),
    h("h2", "Retrieval"),
    figures({
      Searches: number(searches.query_count),
      "Mean time": ifSearched(duration(searches.mean_latency_ms)),
      "With a weak match": ifSearched(percent(searches.low_confidence_rate)),
      "Reworded by an agent": ifSearched(percent(searches.re_retrieval_rate)),
    }),
    h("p.muted", "Of the searches made in this app and by connected agents."),
  ];
}

async function findings() {
  const { problems, notes } = await call("library/doctor");
  const state = problems.length ? badge("warn", count(problems.length, "problem")) : badge("good", "Healthy");
  return [
    h("article.card.problems", h("div", state), gapList(problems)),
    notes.length > 0 &&
      h("article.card.notes", h("div", badge("info", count(notes.length, "note"))), gapList(notes)),
  ];
}
