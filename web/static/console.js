// Drives the SQL console.
import { colour, paint } from "./code.js";
import { offerCompletions } from "./complete.js";
import { afterPause, element } from "./dom.js";
import { fill, post, refusal } from "./forms.js";
import { grid } from "./grid.js";

/** @param {HTMLFormElement} form */
export function runConsole(form) {
  const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (form.querySelector(`#${id}`));
  const area = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea"));
  /** @type {AbortController | undefined} */
  let running;

  const parseSoon = afterPause(async () => {
    const sql = area.value;
    const { message = "" } = await post("do/parse", new URLSearchParams({ sql }));
    if (sql === area.value) Object.assign(part("syntax"), { textContent: message, hidden: !message });
  }, 700);

  function changed() {
    paint(area);
    parseSoon();
    sessionStorage.setItem("sql", area.value);
  }

  /** @param {string} action */
  async function run(action) {
    const sql = area.value.slice(area.selectionStart, area.selectionEnd).trim() || area.value || area.placeholder;
    if (running) return;
    running = new AbortController();
    const began = performance.now();
    [form.ariaBusy, part("cancel").hidden, part("progress").textContent] = ["true", false, "Running…"];
    const reply = await post(`do/${action}`, new URLSearchParams({ sql }), running.signal);
    [form.ariaBusy, part("cancel").hidden, running] = ["false", true, undefined];
    part("progress").textContent = `${((performance.now() - began) / 1000).toFixed(2)} s`;
    if (reply.html) fill(part("answer"), reply.html);
    else part("answer").replaceChildren(...(reply.problems ? refusal(reply) : transcript(reply.data)));
    for (const sent of form.querySelectorAll("[data-sql]")) sent.replaceChildren(colour(sent.textContent ?? "", "sql"));
  }

  area.value = sessionStorage.getItem("sql") ?? "";
  changed();
  area.addEventListener("input", changed);
  offerCompletions(area);
  area.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run("query");
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(event.submitter?.getAttribute("value") ?? "query");
  });
  form.addEventListener("click", ({ target }) => {
    const text = target instanceof Element && target.closest("[data-insert]")?.getAttribute("data-insert");
    if (!text) return;
    area.setRangeText(text, area.selectionStart, area.selectionEnd, "end");
    area.focus();
    changed();
  });
  part("cancel").addEventListener("click", () => running?.abort());
  part("as-task").addEventListener("click", () => location.assign("edit/tasks#from-console"));
  const servers = form.querySelector("select");
  if (servers) browse(servers, part("tables"));
}

/** @param {{results: import("./grid.js").Result[], notes: {text: string, error: boolean}[], omitted: number}} answer */
function transcript({ results, notes, omitted }) {
  const said = notes.filter((note) => !note.error).map((note) => note.text);
  if (omitted) said.push(`${omitted} more results and messages are not shown.`);
  if (notes.length + results.length === 0) said.push("Done.");
  return [
    ...notes.filter((note) => note.error).map((note) => element("p", note.text, "notice bad")),
    ...results.map(grid),
    ...(said.length ? [element("pre", said.join("\n"), "card padded")] : []),
  ];
}

/**
 * Lists the chosen server's tables, and a table's columns when it is opened.
 * @param {HTMLSelectElement} servers
 * @param {HTMLElement} list
 */
function browse(servers, list) {
  /** @param {Element} place @param {object} about */
  async function load(place, about) {
    const server = servers.value;
    place.replaceChildren(element("p", "Loading…", "muted"));
    const reply = await post("do/tables", new URLSearchParams({ server, ...about }));
    if (server !== servers.value) return;
    if (reply.html) fill(place, reply.html);
    else place.replaceChildren(...refusal(reply));
  }
  const opened = (/** @type {Event} */ { target }) => {
    if (target instanceof HTMLDetailsElement && target.open && target.lastElementChild) load(target.lastElementChild, target.dataset);
  };
  list.addEventListener("toggle", opened, { capture: true });
  servers.addEventListener("change", () => load(list, {}));
  load(list, {});
}
