import { access, call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { go, link } from "../../lib/links.js";
import { count } from "../../lib/words.js";
import { confirmed } from "../../widgets/dialog.js";
import { empty, gaps, loading, note, operatorOnly, toast } from "../../widgets/states.js";
import { tabs } from "../../widgets/tabs.js";
import { approvals } from "./approvals.js";
import { graph } from "./graph.js";
import { pages } from "./pages.js";

/** The gaps of the last compile, until they have been shown. */
let unseen = [];

export async function wiki(params, part) {
  if (!access.operator) return operatorOnly("The wiki");
  const state = await call("wiki/state");
  const { compiled } = state;
  const pending = state.approvals.some((bundle) => bundle.pendingCount > 0);
  const parts = [
    ["wiki", "Pages"],
    ["wiki/graph", "Graph"],
    ["wiki/approvals", ["Approvals", pending && h("span.chip", "waiting")]],
  ];
  const build = part === "approvals" ? approvals : !compiled ? uncompiled : part === "graph" ? graph : pages;
  const again = compiled && h("button", { onclick: () => compile(true) }, "Compile");
  const content = loading(async () => build(params, state));
  const notice = compiled && !part && state.changedDocuments > 0 && outdated(state.changedDocuments, pending);
  return h("div.column.wide", tabs("Wiki", parts, again), gaps(unseen.splice(0)), notice, content);
}

const outdated = (documents, pending) =>
  note(
    "warn",
    h(
      "div.row.apart.outdated",
      `${count(documents, "document")} changed since the last compile.`,
      pending
        ? h("a.button", { href: link("wiki/approvals") }, "Review the changes")
        : h("button", { onclick: () => compile(true) }, "Compile now"),
    ),
  );

const uncompiled = () =>
  empty(
    "wiki",
    "The wiki is not compiled yet",
    h("p", "Compiling writes a page for each document and each topic that they share, and links them in a graph."),
    h("button.primary", { onclick: () => compile(false) }, "Compile"),
  );

const compile = (checked) =>
  confirmed({
    title: "Compile the wiki?",
    body: [
      h("p", "Its pages are written as Markdown files, from the documents as they are now."),
      h("label", h("input", { type: "checkbox", name: "approve", checked }), "Let me approve the changes first"),
    ],
    verb: "Compile",
    act: async ({ approve }) => {
      const done = await call("wiki/compile", { approve: Boolean(approve) });
      unseen = done.gaps;
      toast(`${count(done.changedPages.length, "page")} ${approve && done.approvalId ? "to review" : "changed"}.`);
      go(done.approvalId ? link("wiki/approvals", { id: done.approvalId }) : location.hash);
    },
  });
