import { access, call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { empty, loading, operatorOnly } from "../../widgets/states.js";
import { tabs } from "../../widgets/tabs.js";
import { chat } from "./chat.js";
import { files } from "./files.js";
import { runs } from "./runs.js";

export async function agents(params, part) {
  const agent = await call("agent/describe").catch((error) => {
    if (error.code !== "not_found") throw error;
  });
  if (!agent) return noAgent();
  if (part === "files" && !access.operator) return operatorOnly("Editing an agent");
  const parts = [["agents", "Chat"], ["agents/runs", "Runs"], ...(access.operator ? [["agents/files", "Edit"]] : [])];
  const build = new Map(Object.entries({ runs, files })).get(part) ?? chat;
  return h("div.column.wide", tabs(agent.name, parts), loading(async () => build(params, agent)));
}

const noAgent = () =>
  empty(
    "agents",
    "No agent is being served",
    h("p", "An agent answers in a conversation, with its own instructions and tools."),
    h("p", "The server's operator makes one with ", h("code", "sourcebook init"), ", and names it when starting the server."),
  );
