// The filters at the top of the page. Each view names those that it follows.

import { $, h, patch } from "./dom.js";
import { caller, count, folderName, moment } from "./format.js";

export function drawFilters(view, filters, about, { projects }, usage) {
  for (const name of ["query", "project", "session", "period"]) {
    $(name).parentElement.hidden = !view.filters.includes(name);
  }
  const folders = [...new Set([about.project, filters.project, ...projects])].filter(Boolean);
  const names = folders.map(folderName);
  const unique = (name) => names.indexOf(name) === names.lastIndexOf(name);
  const options = folders.map((path, n) => [path, unique(names[n]) ? names[n] : path]);
  if (!view.oneProject) options.unshift(["", "All projects"]);
  else if (!filters.project) options.unshift(["", "Choose one"]);
  fill("project", options, filters.project);
  if (usage) fill("session", sessionOptions(usage.sessions, filters.session), filters.session);
  $("period").value = filters.session ? "all" : filters.period;
  $("period").disabled = Boolean(filters.session);
}

function sessionOptions(sessions, chosen) {
  const listed = sessions.map((each) => [
    each.id,
    `${caller(each)} · ${moment(each.started)} · ${count(each.calls, "call")}`,
  ]);
  if (chosen && !sessions.some(({ id }) => id === chosen)) {
    listed.push([chosen, "An earlier session"]);
  }
  return [["", "All sessions"], ...listed];
}

function fill(name, options, chosen) {
  // Options must not move under someone who is choosing among them.
  if ($(name).matches(CSS.supports("selector(:open)") ? ":open" : ":focus")) return;
  patch(
    $(name),
    options.map(([value, text]) => h("option", { value }, text)),
  );
  $(name).value = chosen;
}
