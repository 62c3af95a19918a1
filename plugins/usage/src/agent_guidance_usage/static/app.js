// Chooses the view, polls for its data, and says when that data is not live.

import { current, ofView, withFilters } from "./address.js";
import { request } from "./api.js";
import { showReading } from "./chart.js";
import { $, h, patch } from "./dom.js";
import { drawFilters } from "./filters.js";
import { clock } from "./format.js";
import { note, prose } from "./parts.js";
import { groupsOfViews } from "./views.js";

const POLL_MS = 2000;
const TYPING_MS = 200;
const DAEMON = {
  stopped: {
    label: "Daemon stopped",
    text: "The daemon is not running. It starts with an agent's next call.",
  },
  hung: {
    label: "Daemon hung",
    text: "The daemon does not answer, so agents get no replies. If that lasts, end its process.",
  },
};

let about, groups, timer, typing;
let typedIn; // The view whose search box holds text that is not yet in the address.
let shown = {};
let turn = 0;
let paused = false;

/** Fetch and draw the current view. A later refresh overtakes one that is still waiting. */
async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  let state;
  let problem = "";
  try {
    if (!about) await begin();
    const { view, filters } = choice();
    enter(view, filters);
    state = await request("state");
    if (mine !== turn) return;
    drawFilters(view, filters, about, state);
    if (!(view.fromDaemon && DAEMON[state.daemon])) {
      const data = await view.load(filters, state);
      if (mine !== turn) return;
      draw(view, { data, filters, about, state });
    }
  } catch (error) {
    problem = error.message;
  }
  if (mine !== turn) return;
  $("view").querySelector(".loading")?.remove();
  drawState(state, problem);
  if (!paused && !document.hidden) timer = setTimeout(refresh, POLL_MS);
}

/** Learn what is installed, and go back to where the person last was in this project. */
async function begin() {
  about = await request("about");
  groups = groupsOfViews(about);
  const last = localStorage[`last ${about.project}`];
  if (!location.hash && last) history.replaceState(null, "", last);
  showQuery();
}

function showQuery() {
  const { view, filters } = current();
  if (view !== typedIn) $("query").value = filters.query ?? "";
}

function choice() {
  const views = groups.flatMap(([, members]) => members);
  const asked = current();
  const view = views.find(({ id }) => id === asked.view) ?? views.find(({ first }) => first);
  const filters = { project: about.project, session: "", period: "day", ...asked.filters };
  if (view.oneProject) filters.project ||= about.project;
  localStorage[`last ${about.project}`] = location.hash;
  return { view, filters };
}

function enter(view, { project, session, period }) {
  const link = ({ id, title }) =>
    h("a", { href: ofView(id), "aria-current": id === view.id && "page" }, title);
  patch(
    $("views"),
    groups.map(([name, members]) => members.length > 0 && [h("p", name), members.map(link)]),
  );
  // Data must never stand under the name of another project or period.
  const key = JSON.stringify([view.id, project, session, period]);
  if (key === shown.key) return;
  if (shown.key)
    $("views")
      .querySelector("[aria-current]")
      .scrollIntoView({ block: "nearest", inline: "nearest" });
  $("title").textContent = view.title;
  document.title = `${view.title} · agent-guidance`;
  $("view").replaceChildren(h("div.loading", note("Loading…")));
  $("details").close();
  shown = { key, view };
}

function draw(view, given) {
  if (given.data?.usage) drawFilters(view, given.filters, about, given.state, given.data.usage);
  patch($("view"), [view.draw(given)]);
  document.querySelectorAll(".plot:is(:hover, :focus)").forEach((plot) => showReading(plot));
  shown.at = Date.now() / 1000;

  const details = given.filters.open && view.details?.(given);
  if (!details) return $("details").close();
  patch($("details-body"), [details]);
  if (!$("details").open) $("details").showModal();
  if (shown.open !== given.filters.open) $("details-title").focus();
  shown.open = given.filters.open;
}

function drawState(state, problem) {
  const daemon = DAEMON[state?.daemon];
  const behind = problem || (daemon && shown.view.fromDaemon);
  const asOf = shown.at ? ` What you see is from ${clock(shown.at)}.` : "";
  const off = state && !state.recording && shown.view.fromHistory;
  const why = state?.fault || "Set `usage.enabled` to true to count new calls.";
  patch($("problem"), problem ? prose(problem + asOf) : []);
  patch($("notices"), [
    daemon &&
      h(
        "div",
        h("p", daemon.text, behind && (asOf || " This view needs it.")),
        state.daemon === "stopped" && h("button", { type: "button", id: "start" }, "Start it now"),
      ),
    off && h("div", h("p", prose(`Recording is off. ${why}`))),
  ]);
  const trouble = daemon?.label || (problem && "Retrying") || (off && "Recording is off");
  $("live").textContent = paused ? "Paused" : trouble || "Live";
  $("live").dataset.state = paused ? "paused" : trouble ? "trouble" : "live";
  $("live").title = paused ? "Resume updates" : "Pause updates";
  $("view").classList.toggle("behind", Boolean(behind));
}

/** Change filters without adding to the browser's history. */
function choose(changes) {
  history.replaceState(null, "", withFilters({ offset: null, ...changes }));
  refresh();
}

function navigate() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.token = token;
    history.replaceState(null, "", location.pathname);
    about = undefined;
    shown = {};
  }
  showQuery();
  refresh();
}

function setTheme(scheme) {
  document.documentElement.style.colorScheme = $("theme").value = localStorage.theme = scheme;
}

$("project").onchange = ({ target }) =>
  choose({ project: target.value, session: null, plan: null, category: null });
$("session").onchange = ({ target }) => choose({ session: target.value || null });
$("period").onchange = ({ target }) => choose({ period: target.value });
$("query").oninput = ({ target }) => {
  clearTimeout(typing);
  typedIn = current().view;
  typing = setTimeout(() => {
    if (current().view === typedIn) choose({ query: target.value.trim() || null });
    typedIn = undefined;
  }, TYPING_MS);
};
$("view").onclick = ({ target }) => {
  if (target.id === "failed") choose({ failed: current().filters.failed ? null : "1" });
  if (target.matches("[data-top]")) $("title").focus();
};
$("view").onchange = ({ target }) => choose({ [target.name]: target.value || null });
$("notices").onclick = async ({ target }) => {
  if (target.id !== "start") return;
  target.textContent = "Starting…";
  try {
    await request("start", {}, "POST");
    refresh();
  } catch (error) {
    patch($("problem"), prose(error.message));
  }
};
const closeDetails = () => {
  $("details").close();
  shown.open = undefined;
  choose({ offset: current().filters.offset });
};
$("close").onclick = $("details").oncancel = closeDetails;
$("details").onclick = ({ target }) => {
  if (target === $("details")) closeDetails(); // A click on the backdrop.
};
$("theme").onchange = ({ target }) => setTheme(target.value);
$("skip").onclick = () => $("title").focus();
$("live").onclick = () => {
  paused = !paused;
  refresh();
};
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => !document.hidden && !paused && refresh());

setTheme(localStorage.theme ?? "light dark");
navigate();
