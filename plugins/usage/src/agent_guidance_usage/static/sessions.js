// The Sessions view: what each agent was told, from the private record that hooks keep.

import { ofView, withFilters } from "./address.js";
import { h } from "./dom.js";
import { capital, count, folderName, when } from "./format.js";
import { card, detailsTitle, empty, facts, note, pager, table, warning } from "./parts.js";

const KINDS = {
  briefing: "Briefing",
  check: "Check",
  notice: "Notice",
  fix_offered: "Fix offered",
  fix_learned: "Fix learned",
  fix_rated: "Fix rated",
  stage: "Stage",
};
const COUNTED = {
  briefing: "Briefings",
  check: "Checks",
  fix_offered: "Fixes offered",
  fix_learned: "Fixes learned",
};

const load = ({ project, offset, open }, ask) => ask({ here: project, offset, session: open });
const title = (session) => session.task || "A session with no task yet";

function draw({ data, filters }) {
  if (!data.total) return empty("No sessions", data.empty);
  const row = (session) => [
    h(
      "div",
      h("a.clamped", { href: withFilters({ open: session.id }) }, title(session)),
      h(
        "p.note",
        [session.client, !filters.project && folderName(session.project), when(session.seen)]
          .filter(Boolean)
          .join(" · "),
      ),
    ),
    session.stage && h("span.badge", session.stage),
    ...Object.keys(COUNTED).map((kind) => session.counts[kind] ?? 0),
  ];
  const columns = ["Session", "Stage", ...Object.values(COUNTED)];
  return [
    !data.recording &&
      warning("The record of sessions is off. Set `sessions.record` to true to add to it."),
    card(
      count(data.total, "session"),
      table("Sessions", columns, data.sessions.map(row)),
      pager(filters, data.sessions.length, data.total),
    ),
    note(`This record stays on your machine, and is deleted after ${count(data.days, "day")}.`),
  ];
}

function details({ data, about }) {
  if (!data.entries) return [detailsTitle("No such session"), note("It may have expired.")];
  const session = data.opened;
  const subject = ({ kind, about: text }) =>
    kind.startsWith("fix_") && about.panels.includes("Patterns")
      ? h("a", { href: ofView("panel/Patterns", { query: text, project: "" }) }, `Pattern ${text}`)
      : text;
  const entry = (each) =>
    h(
      "li",
      h(
        "p",
        h("b", KINDS[each.kind] ?? capital(each.kind)),
        " ",
        h("span.note", [when(each.at), origin(each)].filter(Boolean).join(" · ")),
      ),
      each.about && h("p.text", subject(each)),
      each.text && (each.kind === "stage" ? h("span.badge", each.text) : h("pre", each.text)),
    );
  return [
    detailsTitle(title(session)),
    [
      facts([
        ["Client", session.client],
        ["Project", session.project],
        ["Started", when(session.started)],
        ["Stage", session.stage],
      ]),
      !session.hooked && note("No hook was heard, so only what the agent asked for is here."),
      session.dropped > 0 && note(`Earlier entries that are no longer kept: ${session.dropped}.`),
      session.withheld > 0 &&
        note(`Entries left out, as they were recorded at another clearance: ${session.withheld}.`),
    ],
    data.entries.length
      ? h("ol.entries", data.entries.map(entry))
      : !session.withheld && note("The agent was told nothing in this session."),
  ];
}

function origin({ kind, asked, via, agent }) {
  if (!["briefing", "check", "notice", "fix_offered"].includes(kind)) return "";
  const how = asked ? `asked for with ${via}` : `unasked, at ${via.replaceAll("_", " ")}`;
  return agent ? `${how}, to subagent ${agent}` : how;
}

export const sessions = { field: "sessions", filters: ["project"], load, draw, details };
