// Writes times in the viewer's zone and language.

const clock = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const thisYear = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...clock });
const otherYear = new Intl.DateTimeFormat(undefined, { year: "numeric", month: "short", day: "numeric", ...clock });
/** @type {Record<string, Intl.DateTimeFormat | undefined>} */
const short = {
  clock: new Intl.DateTimeFormat(undefined, { ...clock, second: undefined }),
  weekday: new Intl.DateTimeFormat(undefined, { ...clock, second: undefined, weekday: "short" }),
};
const inFull = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });

/**
 * Writes a length of time in its largest units.
 * @param {number} seconds
 * @param {number} units
 */
function length(seconds, units) {
  const amounts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const parts = ["d", "h", "min", "s"].map((unit, i) => `${amounts[i]} ${unit}`);
  return parts.slice(amounts.findIndex(Boolean)).slice(0, units).join(" ");
}

/**
 * @param {Date} time
 * @param {string | undefined} style
 */
function write(time, style) {
  const past = (Date.now() - time.getTime()) / 1000;
  if (style === "elapsed") return length(Math.max(0, past), 2);
  if (style !== "relative") return (short[style ?? ""] ?? (time.getFullYear() === new Date().getFullYear() ? thisYear : otherYear)).format(time);
  if (Math.abs(past) < 1) return past < 0 ? "now" : "just now";
  return past > 0 ? `${length(past, 1)} ago` : `in ${length(-past, -past < 3600 ? 1 : 2)}`;
}

/** @param {ParentNode} root */
export function showTimes(root) {
  for (const element of root.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    const text = write(time, element.dataset.as);
    if (element.textContent !== text) element.textContent = text;
    element.title ||= inFull.format(time);
  }
}
