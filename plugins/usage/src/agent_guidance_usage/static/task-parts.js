// How a task is named, wherever it appears.

import { withFilters } from "./address.js";
import { h } from "./dom.js";

export const STATES = {
  ready: "Ready",
  "in-progress": "In progress",
  waiting: "Waiting",
  blocked: "Blocked",
  deferred: "Deferred",
  done: "Done",
  cancelled: "Cancelled",
};

export const stateBadge = (state) => h(`span.badge.state.${state}`, STATES[state]);
export const taskLink = ({ id, name }) => h("a", { href: withFilters({ open: id }) }, name);
