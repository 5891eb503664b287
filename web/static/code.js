// Numbers and colours the lines of a text area, in a copy of its text that lies behind it.
import { element } from "./dom.js";

const keywords = `all and apply as asc begin between break by case catch commit continue create cross declare delete desc distinct drop else end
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
 * @param {HTMLTextAreaElement} area
 * @param {{line?: number}[]} problems
 */
export function paint(area, problems = []) {
  const text = area.value;
  const lines = [element("div")];
  const write = (/** @type {string} */ piece, tone = "") =>
    piece.split("\n").forEach((part, i) => {
      if (i > 0) lines.push(element("div"));
      lines.at(-1)?.append(tone ? element("span", part, tone) : part);
    });
  let done = 0;
  for (const match of text.slice(0, longestColoured).matchAll(area.name === "sql" ? languages.sql : languages.yaml)) {
    write(text.slice(done, match.index));
    write(match[0], tones[match.slice(1).findIndex(Boolean)]);
    done = match.index + match[0].length;
  }
  write(text.slice(done));
  for (const { line = 0 } of problems) lines[line - 1]?.classList.add("wrong");
  const copy = new DocumentFragment();
  for (const line of lines) copy.append(line);
  area.previousElementSibling?.replaceChildren(copy);
}
