// Charts over time. Everything is placed in percent, so they resize without a redraw.

import { h } from "./dom.js";
import { compact, moment, number, tick } from "./format.js";

/**
 * Draw a chart whose values can be read by pointer or by arrow keys.
 *
 * `times` are in seconds. Each of `series` is {name, values}, with null for a gap. They are lines,
 * or with `bars` columns at even steps. `axis` and `value` format the scale and the readings.
 */
export function chart(title, times, series, { bars = false, axis = compact, value = number } = {}) {
  const all = series.flatMap((each) => each.values).filter((each) => each != null);
  const levels = scale(Math.min(0, ...all), Math.max(0, ...all));
  const y = (amount) => (100 * (levels.at(-1) - amount)) / (levels.at(-1) - levels[0]);
  const span = times.at(-1) - times[0];
  const slot = Math.min(100 / times.length, 25);
  const x = (at) => (span ? slot / 2 + ((100 - slot) * (at - times[0])) / span : 50);

  const column = (amount, index) => {
    const width = Math.min(slot * 0.7, 6);
    const left = x(times[index]) - width / 2;
    return amount ? `M${left} ${y(0)}V${y(amount)}h${width}V${y(0)}z` : "";
  };
  const line = (values) =>
    values.map((amount, index) => {
      if (amount == null) return "";
      // The step of no length makes a lone point show as a dot.
      return `${values[index - 1] == null ? "M" : "L"}${x(times[index])} ${y(amount)}h0`;
    });
  const lone = (values) =>
    values.map((amount, i) => (values[i - 1] == null && values[i + 1] == null ? amount : null));
  const paths = series.map(({ values }, index) =>
    bars
      ? h(`path.bars.series-${index}`, { d: values.map(column).join("") })
      : [
          h(`path.line.series-${index}`, { d: line(values).join("") }),
          h(`path.line.dots.series-${index}`, { d: line(lone(values)).join("") }),
        ],
  );
  const readings = times.map((at, index) => {
    const known = series.filter(({ values }) => values[index] != null);
    const amounts = known.map(({ name, values }) => `${name} ${value(values[index])}`);
    return [x(at), [moment(at), ...(known.length ? amounts : ["no calls"])].join(" · ")];
  });
  const shares = span > 240 ? [0, 0.25, 0.5, 0.75, 1] : [...new Set([0, span && 1])];
  const ticks = shares.map((share) => times[0] + share * span);

  return h(
    "section.card.chart",
    h("h2", title),
    h(
      "p.legend",
      series.map(({ name }, index) => h(`span.series-${index}`, name)),
    ),
    h(
      "div.plot",
      {
        tabindex: 0,
        role: "application",
        "aria-label": `${title}. The arrow keys read its values.`,
        "data-readings": JSON.stringify(readings),
      },
      levels.map((level) => h("div.level", { style: `top: ${y(level)}%` }, h("span", axis(level)))),
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }, paths),
      ticks.map((at, index) =>
        h("span.tick", { style: `left: ${x(at)}%` }, tick(at, span, ticks[index - 1])),
      ),
      h("div.cursor", h("output")),
    ),
  );
}

/** Give round levels that cover the range. */
function scale(low, high) {
  const rough = (high - low || 4) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => each >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, n) => (first + n) * step);
}

// The reading that each plot shows, kept apart so that it outlasts an update of the page.
const chosen = new WeakMap();
const readingsOf = (plot) => JSON.parse(plot.dataset.readings);

/** Show a plot's reading; by default the one chosen before, or the last. */
export function showReading(plot, index = chosen.get(plot) ?? Infinity) {
  const readings = readingsOf(plot);
  chosen.set(plot, Math.max(0, Math.min(index, readings.length - 1)));
  const [x, text] = readings[chosen.get(plot)];
  plot.querySelector(".cursor").style.setProperty("--x", `${x}%`);
  plot.querySelector("output").textContent = text;
}

document.addEventListener(
  "focusin",
  ({ target }) => target.matches(".plot") && showReading(target),
);

for (const kind of ["pointermove", "pointerdown"]) {
  document.addEventListener(kind, ({ target, clientX }) => {
    const plot = target.closest?.(".plot");
    if (!plot) return;
    const { left, width } = plot.getBoundingClientRect();
    const distances = readingsOf(plot).map(([x]) => Math.abs(x - (100 * (clientX - left)) / width));
    showReading(plot, distances.indexOf(Math.min(...distances)));
  });
}

document.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!move || event.altKey || !event.target.matches(".plot")) return;
  event.preventDefault();
  showReading(event.target, chosen.get(event.target) + move);
});
