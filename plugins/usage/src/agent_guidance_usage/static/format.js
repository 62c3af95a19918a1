// Numbers and times, in the reader's locale.

const exact = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const short = new Intl.NumberFormat(undefined, {
  notation: "compact",
  maximumSignificantDigits: 3,
});
const DAY = { month: "short", day: "numeric" };
const MINUTE = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const [day, minute, second, dayAndMinute] = [
  DAY,
  MINUTE,
  { ...MINUTE, second: "2-digit" },
  { ...DAY, ...MINUTE },
].map((options) => new Intl.DateTimeFormat(undefined, options));

export const number = (value) => exact.format(value);
export const compact = (value) => short.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const folderName = (path) => path.split(/[\\/]/).at(-1);
export const caller = ({ client, interface: way }) =>
  client || { cli: "command line", api: "Python API", mcp: "MCP client" }[way] || way;

export function duration(ms) {
  if (ms == null) return "–";
  return ms < 1000 ? `${compact(Number(ms.toFixed(2)))}\u00a0ms` : `${compact(ms / 1000)}\u00a0s`;
}

// Times are in seconds since the epoch.
export const moment = (at) => dayAndMinute.format(at * 1000);

/** Label a time on an axis that covers `span`. The date shows unless the label `before` has it. */
export function tick(at, span, before) {
  const date = day.format(at * 1000);
  if (span > 4 * 86400) return date;
  const time = (span > 0 && span < 60 ? second : minute).format(at * 1000);
  return before != null && day.format(before * 1000) === date ? time : `${time}\n${date}`;
}

/** Show a time that is given in ISO 8601; nothing if it is not one. */
export const when = (text) => (Date.parse(text) ? moment(Date.parse(text) / 1000) : "");

export function clock(at) {
  const today = new Date(at * 1000).toDateString() === new Date().toDateString();
  return today ? second.format(at * 1000) : moment(at);
}
