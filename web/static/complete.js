// Offers names and keywords at the caret of a SQL editor. Tab takes one, and so does Enter once an arrow key has chosen it.
import { afterPause, element } from "./dom.js";
import { keywords, placeOf } from "./code.js";
import { post } from "./forms.js";

/** @typedef {{label: string, text: string, kind: string}} Completion */

const shown = 50;
const ownWords = keywords.map((word) => ({ label: word.toUpperCase(), text: word.toUpperCase(), kind: "keyword" }));

/** @param {HTMLTextAreaElement} area */
export function offerCompletions(area) {
  const list = Object.assign(element("ul", "", "completions"), { id: "completions", role: "listbox", hidden: true });
  document.body.append(list);
  area.setAttribute("aria-controls", list.id);
  /** What the daemon offers depends only on the text around the word. @type {{around: string, all: Promise<Completion[]>} | undefined} */
  let asked;
  /** @type {Completion[]} */
  let offered = [];
  let [chosen, moved, turn] = [0, false, 0];

  const wordStart = () => area.selectionStart - (area.value.slice(Math.max(0, area.selectionStart - 128), area.selectionStart).match(/[\p{L}\d_@#]*$/u)?.[0].length ?? 0);

  function close() {
    turn++;
    list.hidden = true;
    area.removeAttribute("aria-activedescendant");
  }

  async function offer(demanded = false) {
    const [start, mine] = [wordStart(), ++turn];
    const [before, word, after] = [area.value.slice(0, start), area.value.slice(start, area.selectionStart).toLowerCase(), area.value.slice(area.selectionStart)];
    const qualified = /[\p{L}_\].]\d*\.$/u.test(before.slice(-128));
    const place = placeOf(area, start);
    if (document.activeElement !== area || place.inText || !(demanded || qualified || word.length > 1)) return close();
    if (asked?.around !== `${before}\0${after}`) {
      const all = post("do/complete", new URLSearchParams({ before, sql: area.value })).then((reply) => reply.data ?? []);
      asked = { around: `${before}\0${after}`, all };
    }
    const all = [...(await asked.all), ...(qualified ? [] : ownWords)];
    if (mine !== turn) return;
    offered = all.filter(({ label, text }) => label.toLowerCase().startsWith(word) && text.toLowerCase() !== word).slice(0, shown);
    if (offered.length === 0) return close();
    list.replaceChildren(...offered.map(item));
    list.hidden = false;
    list.style.left = `${scrollX + Math.max(0, Math.min(place.left - 9, innerWidth - list.offsetWidth - 8))}px`;
    list.style.top = `${scrollY + place.bottom + 4}px`;
    moved = false;
    mark(0);
  }

  /** @param {Completion} completion @param {number} i */
  function item({ label, kind }, i) {
    const line = Object.assign(element("li", label), { id: `completion-${i}`, role: "option" });
    line.append(element("small", kind));
    line.addEventListener("mousedown", (event) => (event.preventDefault(), take(i)));
    return line;
  }

  /** @param {number} i */
  function mark(i) {
    chosen = (i + offered.length) % offered.length;
    [...list.children].forEach((line, at) => (line.ariaSelected = String(at === chosen)));
    list.children[chosen].scrollIntoView({ block: "nearest" });
    area.setAttribute("aria-activedescendant", list.children[chosen].id);
  }

  /** @param {number} i */
  function take(i) {
    area.setSelectionRange(wordStart(), area.selectionStart);
    document.execCommand("insertText", false, offered[i].text); // unlike setRangeText, this can be undone
    if (!offered[i].text.endsWith(".")) offerSoon.cancel();
  }

  const offerSoon = afterPause(offer, 120);
  area.addEventListener("input", () => (close(), offerSoon()));
  for (const name of ["blur", "mousedown"]) area.addEventListener(name, close);
  addEventListener("resize", close);
  area.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === " " && event.ctrlKey) offer(true);
    else if (list.hidden || event.ctrlKey || event.metaKey || event.shiftKey) return close();
    else if (step) (mark(chosen + step), (moved = true));
    else if (event.key === "Tab" || (event.key === "Enter" && moved)) take(chosen);
    else return close();
    event.preventDefault();
  });
}
