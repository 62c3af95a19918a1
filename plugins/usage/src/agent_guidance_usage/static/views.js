// The list of views. Each is an object with:
//   id, title    its address and its name
//   filters      which of the filters at the top it follows
//   load         fetches its data, given the filters
//   draw         gives its elements, given {data, filters, about, state}
//   details      the same for the item that the filter `open` names, shown in a dialog
//   oneProject   it cannot show all projects together
//   fromDaemon, fromHistory   where its data comes from, and so what can leave it behind

import { request } from "./api.js";
import { guides } from "./guides.js";
import { memories } from "./memories.js";
import { panel } from "./panel.js";
import { patterns } from "./patterns.js";
import { sessions } from "./sessions.js";
import { tasks } from "./tasks.js";
import { actions, embedding, savings, summary, tools } from "./usage.js";

// Panels with a view of their own. Any other is drawn from the plain format, by `panel`.
const OWN_VIEWS = new Map([
  ["Tasks", tasks],
  ["Sessions", sessions],
  ["Memories", memories],
  ["Patterns", patterns],
]);

const usage = ({ project, session, period }) => request("usage", { project, session, period });

function usageView(id, title, draw) {
  const load = async (filters) => ({ usage: await usage(filters) });
  return { id, title, draw, load, filters: ["project", "session", "period"], fromHistory: true };
}

async function usageAndModel(filters, { daemon }) {
  const reachable = ["running", "off"].includes(daemon);
  const model = reachable ? await request("model") : "Not known while the daemon is not serving.";
  return { usage: await usage(filters), model };
}

function panelView(name) {
  const plain = { load: (_, ask) => ask(), filters: ["project"], oneProject: true };
  const own = OWN_VIEWS.get(name);
  // Another plugin may have a panel of the same name, in the plain format.
  const isOwn = (data) => own && data?.[own.field];
  return {
    ...(own ?? plain),
    id: `panel/${encodeURIComponent(name)}`,
    title: name,
    fromDaemon: true,
    load: (filters) =>
      (own ?? plain).load(filters, (options) =>
        request("panel", { ...options, name, project: filters.project }),
      ),
    draw: (given) => (isOwn(given.data) ? own.draw(given) : panel(given.data)),
    details: (given) => isOwn(given.data) && own.details?.(given),
  };
}

/** Give the views as [heading, views] pairs. */
export const groupsOfViews = (about) => [
  ["Project", about.panels.map(panelView)],
  [
    "Usage",
    [
      { ...usageView("summary", "Summary", summary), first: true },
      usageView("actions", "Actions log", actions),
      usageView("savings", "Token savings", savings),
      { ...usageView("embedding", "Embed status", embedding), load: usageAndModel },
    ],
  ],
  [
    "Reference",
    [
      { id: "guides", title: "Quick guides", draw: guides, load: () => null, filters: [] },
      usageView("tools", "MCP tools", tools),
    ],
  ],
];
