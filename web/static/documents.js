// Drives the page that applies whole documents, and imports other schedulers' jobs.
import { paint } from "./code.js";
import { element } from "./dom.js";
import { fieldsOf, fill, post, refusal } from "./forms.js";

/** @param {HTMLFormElement} form */
export function runDocuments(form) {
  const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (form.querySelector(`#${id}`));
  const area = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea"));

  /**
   * Nothing can be typed meanwhile, so that what is applied is what was reviewed.
   * @param {string} action @param {URLSearchParams} fields @param {HTMLElement} place
   */
  async function ask(action, fields, place) {
    form.inert = true;
    place.replaceChildren(element("p", "Working…", "card padded muted"));
    const reply = await post(`do/${action}`, fields);
    form.inert = false;
    if (reply.html) fill(place, reply.html);
    else place.replaceChildren(...refusal(reply));
    return reply;
  }

  async function review(what = "review") {
    const fields = fieldsOf(form);
    fields.set("do", what);
    paint(area, (await ask("apply", fields, part("review"))).problems);
    part("review").querySelector("button")?.focus();
  }

  /** @param {File[]} files */
  async function take(files) {
    const [fields, texts] = [fieldsOf(form), await Promise.all(files.map(textOf))];
    if (fields.get("from")) {
      fields.delete("yaml");
      files.forEach(({ name }, i) => (fields.append("file", name), fields.set(`text.${i}`, texts[i])));
      const { data } = await ask("import", fields, part("report"));
      if (!data) return;
      area.value = data;
    } else {
      area.value = texts.join("\n---\n");
    }
    review();
  }

  form.addEventListener("input", ({ target }) => {
    part("review").replaceChildren();
    paint(area);
    if (!(target instanceof HTMLInputElement && target.files?.length)) return;
    take([...target.files]).then(() => (target.value = ""));
  });
  form.addEventListener("click", ({ target }) => {
    const what = target instanceof HTMLElement && target.dataset.do;
    if (what === "apply") review(what);
    if (what === "read") take([]);
  });
  form.addEventListener("submit", (event) => (event.preventDefault(), review()));
  paint(area);
}

/**
 * Reads a file as the command line does: UTF-16 by its mark, else UTF-8, else Windows-1252.
 * @param {File} file
 */
async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const marked = { fffe: "utf-16le", feff: "utf-16be" }[((bytes[0] << 8) | bytes[1]).toString(16)];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
