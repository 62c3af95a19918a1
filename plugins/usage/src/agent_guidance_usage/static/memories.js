// The Memories view.

import { h } from "./dom.js";
import { when } from "./format.js";
import { chips, empty, menu, note, pager } from "./parts.js";

const load = ({ query, category, stale, offset }, ask) => ask({ query, category, stale, offset });

function draw({ data, filters }) {
  const categories = Object.keys(data.categories).map((name) => [name, name]);
  return [
    data.notes.map((text) => h("div.warning", text)),
    h(
      "div.toolbar",
      chips("Memories", "stale", filters, [
        [null, "All", data.total],
        ["1", "Stale", data.staleCount],
      ]),
      categories.length > 0 && menu("Category", "category", filters, categories),
    ),
    data.memories.length
      ? h("div.records", data.memories.map(entry))
      : empty("No memory fits", "Clear the search or the filters."),
    pager(filters, data.memories.length, data.matching),
    data.staleCount > 0 && note("`agent-guidance memories review` walks through the stale ones."),
  ];
}

function entry({ id, title, content, category, stale, ties, updatedAt }) {
  const subjects = ties.map(({ path, symbol }) => (symbol ? `${path}::${symbol}` : path));
  return h(
    "article.card",
    h(
      "h2",
      title,
      " ",
      stale.length > 0 && h("span.badge.warn", "stale"),
      " ",
      category && h("span.badge.plain", category),
    ),
    stale.map((reason) => h("div.warning", reason)),
    h("p.text", content),
    subjects.length > 0 && h("p.note", "About ", h("code", subjects.join(", "))),
    h("p.note", h("code", id), updatedAt && ` · ${when(updatedAt)}`),
  );
}

export const memories = {
  field: "memories",
  filters: ["query", "project"],
  oneProject: true,
  load,
  draw,
};
