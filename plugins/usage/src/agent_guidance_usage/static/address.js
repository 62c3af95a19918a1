// The address holds the view and all of its filters, as in `#panel/Tasks?show=tree&query=login`.
// So links, new tabs, reloads and the Back button need no code of their own.

const SHARED = ["project", "session", "period"];

export function current() {
  const [, view, filters] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view, filters: Object.fromEntries(new URLSearchParams(filters)) };
}

function address(view, filters) {
  const given = new URLSearchParams(Object.entries(filters).filter(([, value]) => value != null));
  return `#${view}${given.size ? `?${given}` : ""}`;
}

/** Give the address of this view with some filters changed. Null removes one. Details are closed. */
export function withFilters(changes) {
  const { view, filters } = current();
  return address(view, { ...filters, open: null, ...changes });
}

/** Give the address of another view, with the filters that all views share. */
export function ofView(view, more = {}) {
  const { filters } = current();
  const shared = Object.fromEntries(SHARED.map((name) => [name, filters[name]]));
  return address(view, { ...shared, ...more });
}
