// The pieces that views are made of.

import { withFilters } from "./address.js";
import { h } from "./dom.js";
import { number } from "./format.js";

const LONG = 40;

export const card = (title, ...content) => h("section.card", h("h2", cell(title)), content);
export const pair = (...cards) => h("div.pair", cards);
export const note = (text) => h("p.note", prose(text));
export const warning = (text) => h("div.warning", prose(text));
export const empty = (title, advice) => h("div.empty", h("h2", title), advice && note(advice));

/** Show `quoted` words as code. */
export const prose = (text) =>
  text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));

/** Each of the figures is [label, value, detail]. */
export function stats(figures) {
  const tile = ([label, value, detail]) =>
    h(
      "div",
      h("dt", label),
      h(/^\p{L}/u.test(value) ? "dd.value.words" : "dd.value", cell(value)),
      detail && h("dd.note", detail),
    );
  return h("dl.stats", figures.map(tile));
}

/** Columns of numbers, and those named in `numeric`, are set flush right. */
export function table(title, columns, rows, numeric = []) {
  const classes = columns.map((name, index) => {
    const figures = numeric.includes(name) || rows.every((row) => typeof row[index] === "number");
    return { class: figures && "figure" };
  });
  const head = columns.map((name, index) => h("th", { scope: "col", ...classes[index] }, cell(name)));
  const body = rows.map((row) =>
    h(
      "tr",
      row.map((value, i) => h(value?.length > LONG ? "td.long" : "td", { ...classes[i] }, cell(value))),
    ),
  );
  return scroller(title, h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** What may scroll must be reachable by keyboard. */
export const scroller = (title, ...content) =>
  h("div.scroller", { tabindex: 0, role: "group", "aria-label": title }, content);

/** Each of the entries is [label, amount], largest first. */
export function ranking(entries) {
  const row = ([label, amount]) =>
    h(
      "li",
      { style: `--share: ${amount / entries[0][1]}` },
      h("span", label),
      h("b", number(amount)),
    );
  return h("ol.ranking", entries.map(row));
}

/** Make any value of a plugin's data fit to be shown. */
export function cell(value) {
  if (value == null || value instanceof Node) return value;
  if (typeof value === "number") return number(value);
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Links that set one filter. Each of the options is [value, label, amount]. */
export function chips(title, name, filters, options) {
  const chip = ([value, label, amount]) =>
    h(
      "a",
      {
        href: withFilters({ [name]: value, offset: null }),
        "aria-current": (filters[name] ?? null) === value && "true",
      },
      label,
      amount != null && [" ", h("b", number(amount))],
    );
  return h("div.chips", { role: "group", "aria-label": title }, options.map(chip));
}

/** A menu that sets one filter. Each of the options is [value, label]. */
export function menu(title, name, filters, options) {
  const option = ([value, label]) =>
    h("option", { value, selected: value === (filters[name] ?? "") && "" }, label);
  const all = ["", `Any ${title.toLowerCase()}`];
  return h("select", { name, "aria-label": title }, [all, ...options].map(option));
}

/** A link that raises the filter `name`, which limits how many of `total` items are drawn. */
export const showMore = (name, limit, total) =>
  total > limit &&
  h(
    "a.more",
    { href: withFilters({ [name]: limit * 3 }) },
    `Show more (${number(total - limit)} left)`,
  );

/** Links to the pages before and after one of `length` items. */
export function pager(filters, length, total) {
  const offset = Number(filters.offset) || 0;
  if (!offset && length >= total) return null;
  const link = (label, changes) => h("a", { href: withFilters(changes), "data-top": "" }, label);
  const before = Math.max(0, offset - (Number(filters.step) || offset));
  return h(
    "p.pager",
    offset > 0 && link("Previous", { offset: before }),
    length > 0 && h("span.note", `${number(offset + 1)}–${number(offset + length)} of ${number(total)}`),
    offset + length < total && link("Next", { offset: offset + length, step: length }),
  );
}

export const detailsTitle = (text) => h("h2", { id: "details-title", tabindex: -1 }, text);

/** Each of the entries is [label, value]. Those with no value are left out. */
export const facts = (entries) =>
  h(
    "dl.facts",
    entries
      .filter(([, value]) => value || value === 0)
      .map(([label, value]) => h("div", h("dt", label), h("dd", cell(value)))),
  );
