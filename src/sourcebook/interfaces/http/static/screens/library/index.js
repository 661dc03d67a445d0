import { h } from "../../lib/dom.js";
import { loading } from "../../widgets/states.js";
import { tabs } from "../../widgets/tabs.js";
import { documents } from "./documents.js";
import { health } from "./health.js";
import { snapshots } from "./snapshots.js";
import { sources } from "./sources.js";

const TABS = [
  ["library", "Documents"],
  ["library/sources", "Sources"],
  ["library/snapshots", "Snapshots"],
  ["library/health", "Health"],
];

export function library(params, part) {
  const build = new Map(Object.entries({ sources, snapshots, health })).get(part) ?? documents;
  return h("div.column.wide", tabs("Library", TABS), loading(async () => build(params)));
}
