// The views of usage. Each is given {data, filters, about, state} and returns its elements.

import { chart } from "./chart.js";
import { h } from "./dom.js";
import { caller, clock, compact, count, duration, number } from "./format.js";
import { card, empty, note, pair, ranking, stats, table } from "./parts.js";

const TOP = 8;

// A name such as `project_context.search` may break at its dot, so that tables stay narrow.
const operation = ({ name }) =>
  h(
    "code",
    name.split(/(?=\.)/).map((part) => [part, h("wbr")]),
  );

export function summary({ data: { usage }, state }) {
  const { totals, timeline, skills, operations } = usage;
  if (!totals.calls) return noCalls(usage, state);
  const loads = skills.slice(0, TOP).map((skill) => [skill.id, skill.loads]);
  const calls = operations.slice(0, TOP).map((each) => [each.name, each.calls]);
  return [
    stats([
      ["Calls", totals.calls, totals.errors ? `${number(totals.errors)} failed` : "none failed"],
      ["Tokens saved", compact(totals.saved), `${number(totals.percent)}% of the original`],
      [
        "Tokens sent",
        compact(totals.optimized),
        `${compact(Math.round(totals.optimized / totals.calls))} a call`,
      ],
      ["Median latency", duration(timeline.p50), `95% within ${duration(timeline.p95)}`],
    ]),
    pair(savingsChart(timeline), latencyChart(timeline)),
    pair(
      card("Top skills", loads.length ? ranking(loads) : note("No skill was loaded.")),
      card("Top operations", ranking(calls)),
    ),
  ];
}

export function actions({ data: { usage }, filters, state }) {
  if (!usage.totals.calls) return noCalls(usage, state);
  const calls = filters.failed ? usage.failures : usage.recent;
  const total = filters.failed ? usage.totals.errors : usage.totals.calls;
  const columns = ["Time", "Call", "Outcome", "Latency", "Tokens", "Saved"];
  const rows = calls.map((call) => [
    h("time", clock(call.at)),
    h("div", operation(call), h("p.note", [caller(call), ...call.skills].join(" · "))),
    call.error
      ? h("div", h("span.badge.bad", call.error), note(call.cause))
      : h("span.badge", "ok"),
    duration(call.ms),
    call.optimized,
    call.saved || "",
  ]);
  const title = `${total > calls.length ? `Last ${calls.length} of ` : ""}${count(total, "call")}`;
  return card(
    title,
    h(
      "button.corner",
      { type: "button", id: "failed", "aria-pressed": String(Boolean(filters.failed)) },
      "Only failures",
    ),
    rows.length ? table("Calls", columns, rows, ["Latency", "Saved"]) : note("No call failed."),
  );
}

export function savings({ data: { usage }, about, filters, state }) {
  const { totals, lifetime, operations } = usage;
  if (!lifetime.calls) return noCalls(usage, state);
  const share = (row) => `${number(row.percent)}% of ${compact(row.original)} tokens`;
  const sizes = (row) => [row.original, row.optimized, row.saved];
  const byOperation = operations
    .toSorted((a, b) => b.saved - a.saved || b.optimized - a.optimized)
    .map((row) => [operation(row), row.calls, ...sizes(row)]);
  const latest = usage.savings.map((row) => [h("time", clock(row.at)), operation(row), ...sizes(row)]);
  const columns = ["Before", "After", "Saved"];
  return [
    stats([
      [`${filters.session ? "Session" : "Period"} savings`, compact(totals.saved), share(totals)],
      ["Removed by filters", compact(totals.removed), "tokens"],
      ["Fetched back", compact(totals.fetched_back), "tokens"],
      ["Lifetime savings", compact(lifetime.saved), share(lifetime)],
    ]),
    note(about.method),
    latest.length
      ? [
          savingsChart(usage.timeline),
          pair(
            card(
              "By operation",
              table("By operation", ["Operation", "Calls", ...columns], byOperation),
            ),
            card("Latest savings", table("Latest savings", ["Time", "Call", ...columns], latest)),
          ),
        ]
      : empty(
          "Nothing was filtered",
          "Savings come from long output. Try `agent-guidance run -- pytest -v`.",
        ),
  ];
}

export function embedding({ data: { usage, model } }) {
  if (model == null)
    return empty("No embedder", "Enable the `search` plugin to search by meaning.");
  const { totals, timeline, operations } = usage;
  const asking = operations
    .filter((each) => each.embed_queries)
    .map((each) => [each.name, each.embed_queries])
    .sort((a, b) => b[1] - a[1]);
  return [
    card(
      "Embedder",
      h("p.status", model),
      note("It runs in the daemon. `agent-guidance index` gets the model and every index ready."),
    ),
    asking.length
      ? pair(
          overTime(
            `Embed queries: ${number(totals.embed_queries)}`,
            timeline,
            { embed_queries: "Queries" },
            { bars: true },
          ),
          card("By operation", ranking(asking)),
        )
      : empty("No embed queries", "They are counted when a search uses the model."),
  ];
}

export function tools({ data: { usage }, about }) {
  const entry = (tool) => {
    const own = usage.operations.filter((each) => each.name.split(".")[0] === tool.name);
    const calls = own.reduce((sum, each) => sum + each.calls, 0);
    const parameters = tool.parameters.map(
      (name) => name + (tool.required.includes(name) ? "*" : ""),
    );
    return h(
      "li",
      h(
        "div",
        h("h3", h("code", tool.name)),
        calls > 0 && h("span.badge", count(calls, "call")),
        tool.read_only && h("span.badge.plain", "read-only"),
        !tool.offered && h("span.badge.plain", "hidden by settings"),
      ),
      h("div", h("p", tool.description), h("p.note", parameters.join(", "))),
    );
  };
  return card(
    count(about.tools.length, "tool"),
    note("Try one with `agent-guidance call TOOL key=value`. A star marks a required parameter."),
    h("ul.tools", about.tools.map(entry)),
  );
}

function noCalls({ lifetime }, { recording }) {
  if (!recording) return empty("No calls are recorded");
  if (lifetime.calls) return empty("No calls in this period", "Choose a longer one above.");
  return empty(
    "No calls yet",
    "They appear here as your agent works. To see one now, run `agent-guidance call health_check`.",
  );
}

function overTime(title, { buckets }, names, options) {
  const series = Object.entries(names).map(([key, name]) => ({
    name,
    values: buckets.map((bucket) => bucket[key]),
  }));
  return chart(
    title,
    buckets.map((bucket) => bucket.at),
    series,
    options,
  );
}

const savingsChart = (timeline) =>
  overTime(`Tokens saved per ${step(timeline)}`, timeline, { saved: "Saved" }, { bars: true });

const latencyChart = (timeline) =>
  overTime(
    "Latency",
    timeline,
    { p50: "Median", p95: "95th percentile" },
    { axis: duration, value: duration },
  );

function step({ step: seconds }) {
  const units = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ];
  const [unit, size] = units.find(([, each]) => seconds >= each);
  return seconds === size ? unit : count(seconds / size, unit);
}
