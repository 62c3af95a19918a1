// The Tasks view: a board, a tree or a picture of dependencies, and one task's details.

import { withFilters } from "./address.js";
import { dependencies } from "./dependencies.js";
import { h } from "./dom.js";
import { count, number, when } from "./format.js";
import { panel } from "./panel.js";
import { chips, detailsTitle, empty, facts, menu, note, showMore } from "./parts.js";
import { STATES, stateBadge, taskLink } from "./task-parts.js";

const COLUMNS = {
  Ready: ["ready"],
  "In progress": ["in-progress"],
  "Not ready": ["waiting", "blocked", "deferred"],
  Done: ["done", "cancelled"],
};
const CARDS = 20;
const ROWS = 200;
const NAMED = 3;

// The list is large, so it and the filter's matches are fetched again only when it has changed.
let kept = {};

async function load({ project, query, open }, ask) {
  let { all, matches } = kept.project === project ? kept : {};
  const latest = await ask({ version: all?.version });
  if (!latest?.unchanged) [all, matches] = [latest, null];
  if (!all?.tasks) return all;
  if (!query) matches = null;
  else if (!matches || query !== kept.query) matches = new Set((await ask({ query })).matches);
  kept = { project, query, all, matches };
  const opened = all.tasks.some(({ id }) => id === open) ? (await ask({ task: open })).task : null;
  return { ...all, matches, opened };
}

function draw({ data, filters }) {
  const found = data.tasks.filter(
    (task) =>
      (!data.matches || data.matches.has(task.id)) &&
      (!filters.plan || task.projectId === filters.plan),
  );
  const chosen = found.filter(({ state }) => !filters.state || state === filters.state);
  const states = Object.entries(STATES)
    .map(([state, name]) => [state, name, found.filter((task) => task.state === state).length])
    .filter(([state, , amount]) => amount || state === filters.state);
  const plans = data.projects.map(({ id, name }) => [id, name]);
  const show = { tree, dependencies }[filters.show] ?? board;
  return [
    h(
      "div.toolbar",
      chips("Layout", "show", filters, [
        [null, "Board"],
        ["tree", "Tree"],
        ["dependencies", "Dependencies"],
      ]),
      chips("State", "state", filters, [[null, "All", found.length], ...states]),
      (plans.length > 1 || Boolean(filters.plan)) && menu("Plan", "plan", filters, plans),
    ),
    chosen.length
      ? show(chosen, data.tasks, filters)
      : empty("No task fits", "Clear the search, or choose another state."),
    data.tables.length > 0 && panel({ tables: data.tables }),
  ];
}

function board(chosen, _, filters) {
  const column = ([name, states], index) => {
    const members = chosen.filter(({ state }) => states.includes(state));
    members.sort(
      name === "Done" ? (a, b) => b.updatedAt.localeCompare(a.updatedAt) : (a, b) => b.score - a.score,
    );
    const limit = Number(filters[`cards${index}`]) || CARDS;
    const cards = members.slice(0, limit).map((task) => card(task, task.state !== states[0]));
    return h(
      "section",
      { "aria-label": name },
      h("h2", name, " ", h("span.note", number(members.length))),
      cards.length ? h("ul", cards) : note("None"),
      showMore(`cards${index}`, limit, members.length),
    );
  };
  const wanted = ([, states]) => !filters.state || states.includes(filters.state);
  return h(
    "div.board.tasks",
    Object.entries(COLUMNS).map((each, index) => wanted(each) && column(each, index)),
  );
}

function card(task, withState) {
  return h(
    `li.${task.state}`,
    task.parent && h("p.note", `${task.parent.name} ›`),
    h("p", taskLink(task), " ", withState && stateBadge(task.state)),
    remarks(task).map((text) => h("p.note", text)),
  );
}

function remarks({ waitsFor, subtasks, claim, priority, state }) {
  const names = waitsFor.slice(0, NAMED).map(({ name }) => name);
  if (waitsFor.length > NAMED) names.push(`${number(waitsFor.length - NAMED)} more`);
  return [
    state === "ready" && `Priority ${priority}`,
    names.length > 0 && `Waits for ${names.join(", ")}`,
    subtasks.total > 0 && `${subtasks.done} of ${count(subtasks.total, "subtask")} done`,
    claim,
  ].filter(Boolean);
}

/** List the chosen tasks under their parents, which are shown even if the filter leaves them out. */
function tree(chosen, all, filters) {
  const byId = new Map(all.map((task) => [task.id, task]));
  const wanted = new Set(chosen);
  const shown = new Set();
  for (let task of chosen) {
    for (; task && !shown.has(task); task = byId.get(task.parent?.id)) shown.add(task);
  }
  const limit = Number(filters.rows) || ROWS;
  const row = (task) =>
    h(
      wanted.has(task) ? "li" : "li.context",
      { style: `--level: ${Math.min(task.level, 8)}`, "aria-level": task.level + 1 },
      h("p", taskLink(task), " ", stateBadge(task.state)),
      h("p.note", remarks(task).join(" · ")),
    );
  const rows = all.filter((task) => shown.has(task)).slice(0, limit);
  return h("section.card", h("ul.tree", rows.map(row)), showMore("rows", limit, shown.size));
}

function details({ data }) {
  const task = data.opened;
  if (!task) return [detailsTitle("No such task"), note("It was deleted, or is another project's.")];
  const byId = new Map(data.tasks.map((each) => [each.id, each]));
  const entry = (link) =>
    byId.has(link.id)
      ? h("li", taskLink(link), " ", stateBadge(byId.get(link.id).state))
      : h("li", link.name, " ", h("span.badge.bad", "missing"));
  const list = (title, links) => links.length > 0 && [h("h3", title), h("ul", links.map(entry))];
  const direct = new Set(task.dependsOn.map(({ id }) => id));
  return [
    detailsTitle(task.name),
    h("p", stateBadge(task.state), " ", h("span.note", task.claim)),
    task.details ? h("p.text", task.details) : note("It has no details."),
    list("Part of", task.parent ? [task.parent] : []),
    list("Depends on", task.dependsOn),
    list(
      "Also waits for",
      task.waitsFor.filter(({ id }) => !direct.has(id)),
    ),
    list(
      "Subtasks",
      data.tasks.filter(({ parent }) => parent?.id === task.id),
    ),
    list(
      "Needed by",
      data.tasks.filter(({ dependsOn }) => dependsOn.some(({ id }) => id === task.id)),
    ),
    facts([
      ["Id", h("code", task.id)],
      ["Plan", planLink(data.projects.find(({ id }) => id === task.projectId))],
      ["Priority", task.priority],
      ["Complexity", task.complexity],
      ["Estimated hours", task.estimatedHours],
      ["Actual hours", task.actualHours],
      ["Tags", task.tags.join(", ")],
      ["Updated", when(task.updatedAt)],
    ]),
  ];
}

const planLink = (plan) =>
  plan && h("a", { href: withFilters({ plan: plan.id }) }, plan.name);

export const tasks = {
  field: "tasks",
  filters: ["query", "project"],
  oneProject: true,
  load,
  draw,
  details,
};
