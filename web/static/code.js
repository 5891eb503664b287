// Numbers and colours the lines of a text area, in a copy of its text that lies behind it.
import { element } from "./dom.js";

export const keywords = `all and apply as asc begin between break by case catch commit continue create cross declare delete desc distinct drop else end
  except exec execute exists from full go group having if in inner insert intersect into is join left like merge not null on openquery or order
  outer over partition print raiserror return right rollback select set table then throw top tran transaction try union update values waitfor
  when where while with`.split(/\s+/);

/** Each has three groups: comments, strings and keywords. */
const languages = {
  sql: new RegExp(String.raw`(--.*|/\*[^]*?(?:\*/|$))|('[^']*'?)|\[[^\]\n]*\]|(?<![@#.])\b(${keywords.join("|")})\b`, "gi"),
  yaml: /((?<=^|\s)#.*)|("[^"\n]*")|((?<=^[ -]{0,40})[\w]+(?=:(?: |$)))/gm,
};
const tones = ["comment", "string", "keyword"];
const longestColoured = 100_000;

/**
 * Returns a coloured element for each line.
 * @param {string} text
 * @param {keyof languages} language
 */
export function colour(text, language) {
  const lines = new DocumentFragment();
  lines.append(element("div"));
  const write = (/** @type {string} */ piece, tone = "") =>
    piece.split("\n").forEach((part, i) => {
      if (i > 0) lines.append(element("div"));
      lines.lastElementChild?.append(tone ? element("span", part, tone) : part);
    });
  let done = 0;
  for (const match of text.slice(0, longestColoured).matchAll(languages[language])) {
    write(text.slice(done, match.index));
    write(match[0], tones[match.slice(1).findIndex(Boolean)]);
    done = match.index + match[0].length;
  }
  write(text.slice(done));
  return lines;
}

/**
 * @param {HTMLTextAreaElement} area
 * @param {{line?: number}[]} problems
 */
export function paint(area, problems = []) {
  const lines = colour(area.value, area.name === "sql" ? "sql" : "yaml");
  for (const { line = 0 } of problems) lines.children[line - 1]?.classList.add("wrong");
  area.previousElementSibling?.replaceChildren(lines);
}

/**
 * Says where a position of a painted text area is in the window, and whether it is in a comment or a string.
 * @param {HTMLTextAreaElement} area
 * @param {number} position
 */
export function placeOf(area, position) {
  const before = area.value.slice(0, position).split("\n");
  const line = area.previousElementSibling?.children[before.length - 1] ?? area;
  let rest = before.at(-1)?.length ?? 0;
  for (const piece of line.childNodes) {
    const text = piece.firstChild ?? piece;
    const length = text.textContent?.length ?? 0;
    if (length > 0 && (rest < length || (rest === length && !piece.nextSibling?.textContent))) {
      const range = new Range();
      range.setStart(text, rest);
      range.collapse(true);
      const { left, bottom } = range.getBoundingClientRect();
      return { left, bottom, inText: piece instanceof Element && piece.matches(".comment, .string") };
    }
    rest -= length;
  }
  const { left, bottom } = line.getBoundingClientRect();
  return { left, bottom, inText: false };
}
