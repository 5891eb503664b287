// Shows a run's output as it is written.
import { afterPause, element } from "./dom.js";

/** @typedef {{part: string, title: string, text: string, cut: boolean}} Chunk */

const keptCharacters = 512 * 1024;
const colourCodes = /\x1b\[[0-9;]*[A-Za-z]/g;

/** @param {HTMLElement} card */
export function followOutput(card) {
  const view = /** @type {HTMLElement} */ (card.querySelector(".output"));
  const search = /** @type {HTMLInputElement} */ (card.querySelector("input"));
  /** @type {Map<string, {cut: HTMLElement, text: Text}>} */
  const parts = new Map();
  /** @type {EventSource | undefined} */
  let source;
  let ended = false;

  /** @param {Chunk} chunk */
  function partOf(chunk) {
    let part = parts.get(chunk.part);
    if (!part) {
      part = { cut: element("p", "Earlier output is not shown. Search it, or download it.", "muted"), text: new Text() };
      part.cut.hidden = true;
      const lines = element("pre");
      lines.append(part.text);
      view.append(element("h3", chunk.title), part.cut, lines);
      parts.set(chunk.part, part);
    }
    return part;
  }

  /** @param {Chunk} chunk */
  function show(chunk) {
    const atEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 24;
    const { cut, text } = partOf(chunk);
    if (chunk.cut) text.data = "";
    text.appendData(chunk.text.replace(colourCodes, ""));
    const excess = text.length - keptCharacters;
    if (excess > 0) text.deleteData(0, excess);
    if (chunk.cut || excess > 0) cut.hidden = false;
    if (atEnd) view.scrollTop = view.scrollHeight;
  }

  function connect() {
    source?.close();
    ended = false;
    source = new EventSource(`${card.dataset.source}?${new URLSearchParams({ find: search.value })}`);
    source.addEventListener("begin", () => {
      parts.clear();
      view.replaceChildren();
      view.dataset.empty = search.value ? "No line matches yet." : "No output yet.";
    });
    source.addEventListener("output", (event) => show(JSON.parse(event.data)));
    source.addEventListener("end", () => {
      source?.close();
      ended = true;
      view.dataset.empty = search.value ? "No line matches." : "The run wrote no output.";
    });
  }

  search.addEventListener("input", afterPause(connect));
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) source?.close();
    else if (!ended) connect();
  });
  connect();
}
