// Shows one result of a query, a page at a time.
import { element } from "./dom.js";

/** @typedef {{columns: {name: string, type: string, numeric: boolean}[], rows: (string | null)[][], total: number}} Result */

const pageSize = 100;
const longestCell = 2000;

/** @param {string} label @param {() => void} action */
function button(label, action) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: label, onclick: action });
}

/** @param {Result} result */
export function grid(result) {
  const { columns, rows, total } = result;
  const table = document.createElement("table");
  const heading = table.createTHead().insertRow();
  for (const { name, type, numeric } of columns) heading.append(Object.assign(element("th", name, numeric ? "number" : ""), { title: type }));
  const body = table.createTBody();
  const place = element("span", "", "muted");
  let first = 0;
  const previous = button("Previous", () => show(first - pageSize));
  const next = button("Next", () => show(first + pageSize));

  /** @param {number} from */
  function show(from) {
    first = from;
    const page = rows.slice(from, from + pageSize);
    body.replaceChildren();
    for (const row of page) {
      const cell = (/** @type {string | null} */ value, /** @type {number} */ i) =>
        element("td", value && value.length > longestCell ? `${value.slice(0, longestCell)}…` : (value ?? "NULL"), `${columns[i].numeric ? "number" : ""} ${value === null ? "null" : ""}`);
      body.insertRow().append(...row.map(cell));
    }
    const count = `${total.toLocaleString()} ${total === 1 ? "row" : "rows"}`;
    place.textContent = rows.length > pageSize ? `${from + 1}–${from + page.length} of ${count}` : count;
    if (rows.length < total) place.textContent += `; only the first ${rows.length.toLocaleString()} were fetched`;
    [previous.disabled, next.disabled] = [from === 0, from + pageSize >= rows.length];
  }
  show(0);

  const [card, scroller, footer] = [element("section", "", "card grid"), element("div", "", "scroll"), element("footer")];
  scroller.tabIndex = 0;
  scroller.append(table);
  footer.append(place, ...(rows.length > pageSize ? [previous, next] : []), button(rows.length < total ? "Download those" : "Download CSV", () => download(result)));
  card.append(scroller, footer);
  return card;
}

/**
 * Saves the rows that were fetched, so the script is not run a second time.
 * @param {Result} result
 */
function download({ columns, rows }) {
  // An apostrophe keeps a spreadsheet from taking text for a formula.
  const text = (/** @type {string} */ value) => `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const lines = [columns.map(({ name }) => text(name)), ...rows.map((row) => row.map((value, i) => (value === null || columns[i].numeric ? value : text(value))))];
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines.map((line) => `${line.join(",")}\r\n`)], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "result.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
