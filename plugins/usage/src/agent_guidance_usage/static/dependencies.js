// The picture of a plan: each task stands below those that it depends on.

import { withFilters } from "./address.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { BOX, connectedGroups, layOut } from "./layout.js";
import { empty, note, scroller, showMore } from "./parts.js";
import { STATES } from "./task-parts.js";

const BOXES = 150;
const isClosed = ({ state }) => ["done", "cancelled"].includes(state);

export function dependencies(chosen, all, filters) {
  const byId = new Map(all.map((task) => [task.id, task]));
  const wanted = new Set(chosen.map(({ id }) => id));
  // The neighbours of a chosen task are drawn too, or a filter would leave no arrows.
  const arrows = all
    .flatMap((task) => task.dependsOn.map(({ id }) => [id, task.id]))
    .filter(([from, to]) => byId.has(from) && (wanted.has(from) || wanted.has(to)));
  if (!arrows.length) return empty("No dependencies", "None of these tasks depends on another.");

  const linked = new Set(arrows.flat());
  const ranked = all
    .filter(({ id }) => linked.has(id))
    .sort((a, b) => isClosed(a) - isClosed(b))
    .map(({ id }) => id);
  const limit = Number(filters.boxes) || BOXES;
  const ids = new Set(ranked.slice(0, limit));
  const cut = new Set(arrows.filter((ends) => !ends.every((id) => ids.has(id))).flat());
  const drawn = arrows.filter((ends) => ends.every((id) => ids.has(id)));

  const box = ({ id, x, y }) => {
    const { name, state, dependsOn } = byId.get(id);
    const needs = dependsOn.map((each) => each.name).join(", ");
    return h(
      `a.box.${state}${wanted.has(id) ? "" : ".context"}`,
      {
        href: withFilters({ open: id }),
        title: needs ? `${name}\nDepends on ${needs}` : name,
        style: `left: ${x}px; top: ${y}px; width: ${BOX.width}px; height: ${BOX.height}px`,
      },
      h("span", name),
      h("small", STATES[state], cut.has(id) && " · more links"),
    );
  };
  const picture = (group) => {
    const { boxes, lines, width, height } = layOut(group);
    return scroller(
      `Dependencies of ${count(boxes.length, "task")}`,
      h(
        "div.picture",
        { style: `width: ${width}px; height: ${height}px` },
        h("svg", { width, height, "aria-hidden": true }, lines.map(arrow)),
        boxes.map(box),
      ),
    );
  };
  const alone = chosen.filter(({ id }) => !linked.has(id)).length;
  return h(
    "section.card",
    note(
      "An arrow leads from a task to one that depends on it." +
        (alone ? ` Not drawn: ${count(alone, "task")} with no dependency either way.` : "") +
        (ranked.length > limit ? " Open tasks come first." : ""),
    ),
    h("div.pictures", connectedGroups(ids, drawn).map(picture)),
    showMore("boxes", limit, ranked.length),
  );
}

/** Join the points with curves that leave and arrive vertically, and end in a head. */
function arrow([start, ...rest]) {
  let last = start;
  const curves = rest.map(([x, y]) => {
    const middle = (last[1] + y) / 2;
    const curve = `C${last[0]} ${middle} ${x} ${middle} ${x} ${y}`;
    last = [x, y];
    return curve;
  });
  return h("path", { d: `M${start.join(" ")}${curves.join("")}m-4 -6l4 6l4 -6` });
}
