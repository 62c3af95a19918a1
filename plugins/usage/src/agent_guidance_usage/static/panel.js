// Draws the data of a plugin's dashboard section.

import { chart } from "./chart.js";
import { h } from "./dom.js";
import { capital, compact, number } from "./format.js";
import { card, cell, empty, note, scroller, stats, table } from "./parts.js";

export function panel(data) {
  const figures = Object.entries(data?.stats ?? {});
  const parts = [
    figures.length > 0 && stats(figures.map(([name, value]) => [label(name), marked(value)])),
    data?.board && board(data.board),
    ...(data?.series ?? []).filter(({ points }) => points.length).map(line),
    ...(data?.tables ?? []).map(({ title, columns, rows }) =>
      card(title, rows.length ? table(title, columns, rows.map((row) => row.map(marked))) : note("None.")),
    ),
  ].filter(Boolean);
  const advice = data?.empty ?? "This panel has nothing to show for this folder.";
  return parts.length ? [parts, data.empty && note(advice)] : empty("Nothing here yet", advice);
}

const ALARMS = new Map([
  ["failed", "bad"],
  ["behind", "warn"],
]);
const marked = (value) => (ALARMS.has(value) ? h(`span.badge.${ALARMS.get(value)}`, value) : value);
const label = (name) => capital(name.replace(/[-_]/g, " "));

function board(columns) {
  const item = ({ id, title, detail }) =>
    h("li", h("p", cell(title)), h("p.note", cell(detail)), h("code.note", cell(id)));
  const column = ([name, items]) =>
    h("section", h("h2", label(name)), items.length ? h("ul", items.map(item)) : note("None"));
  return scroller("Board", h("div.board", Object.entries(columns).map(column)));
}

function line({ title, unit = "", points }) {
  const suffix = ["", "%"].includes(unit) ? unit : ` ${unit}`;
  const times = points.map(([at]) => Date.parse(at) / 1000);
  return chart(cell(title), times, [{ name: "", values: points.map(([, amount]) => amount) }], {
    axis: (amount) => compact(amount) + (unit === "%" ? unit : ""),
    value: (amount) => number(amount) + suffix,
  });
}
