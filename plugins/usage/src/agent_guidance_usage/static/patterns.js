// The Patterns view: saved code, and fixes for errors.

import { h } from "./dom.js";
import { panel } from "./panel.js";
import { empty, pager } from "./parts.js";

const load = ({ project, query, offset }, ask) => ask({ here: project, query, offset });

function draw({ data, filters }) {
  return [
    panel({ stats: data.stats }),
    data.patterns.length
      ? h("div.records", data.patterns.map(entry))
      : empty("No pattern fits", "Clear the search, or choose all projects."),
    pager(filters, data.patterns.length, data.total),
    data.series.length > 0 && panel({ series: data.series }),
  ];
}

function entry({ id, error, code, observed, successes, failures, origins }) {
  const places = origins.map((each) => [each.project, each.tech_stack].filter(Boolean).join(", "));
  const record = successes || failures ? `Worked ${successes}, failed ${failures}` : "Not rated yet";
  return h(
    "article.card",
    h(
      "h2",
      h("span.badge", error ? "fix" : "pattern"),
      " ",
      observed && h("span.badge.plain", "learned from a session"),
      " ",
      error,
    ),
    h("pre", code),
    h("p.note", h("code", id), ` · ${[record, ...places].filter(Boolean).join(" · ")}`),
  );
}

export const patterns = { field: "patterns", filters: ["query", "project"], load, draw };
