// Drives the import and export wizard. The daemon draws each step from all that the form holds.
import { paint } from "./code.js";
import { afterPause, element, morph } from "./dom.js";
import { design, fieldsOf, fill, post, refusal } from "./forms.js";

/** @param {HTMLFormElement} form */
export function runWizard(form) {
  const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (form.querySelector(`#${id}`));
  /** Steps are drawn one after another, so that each sees what the last one put in the form. */
  let turn = Promise.resolve();
  const inTurn = (/** @type {() => Promise<void>} */ work) => (turn = turn.then(work));
  let busy = false;

  /** @param {"source" | "target"} step */
  async function draw(step, what = "") {
    const fields = fieldsOf(form);
    fields.set("do", what);
    part(step).ariaBusy = "true";
    const reply = await post(`do/copy-${step}`, fields);
    part(step).ariaBusy = null;
    if (reply.problems) return part("outcome").replaceChildren(...refusal(reply));
    const fresh = element("div");
    fill(fresh, reply.html ?? "");
    morph(part(step), fresh);
    form.querySelectorAll("textarea").forEach((area) => paint(area));
  }

  function drawAll(what = "") {
    part("outcome").replaceChildren();
    inTurn(() => draw("source", what).then(() => draw("target")));
  }

  /**
   * Shows work in progress, and returns a function that updates it.
   * @param {() => void} cancel
   */
  function begin(cancel) {
    const [card, text, bar] = [element("div", "", "card progress"), element("span"), document.createElement("progress")];
    const stop = Object.assign(document.createElement("button"), { type: "button", textContent: "Cancel", className: "danger", onclick: cancel });
    card.append(text, stop, bar);
    part("outcome").replaceChildren(card);
    card.scrollIntoView({ block: "nearest" });
    busy = part("source").inert = part("target").inert = true;
    return (/** @type {string} */ words, /** @type {number} */ done) => {
      text.textContent = words;
      if (done > 0) bar.value = done;
      else bar.removeAttribute("value");
    };
  }

  /** @param {import("./forms.js").Reply} reply */
  function end(reply) {
    busy = part("source").inert = part("target").inert = false;
    if (reply.html) fill(part("outcome"), reply.html);
    else part("outcome").replaceChildren(...refusal(reply));
    part("outcome").scrollIntoView({ block: "nearest" });
  }

  /** @param {File} file */
  function upload(file) {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    const show = begin(() => request.abort());
    request.upload.onprogress = ({ loaded }) => show(`Sending ${file.name}`, loaded / file.size);
    request.onloadend = () => {
      const reply = request.response ?? { problems: [{ message: `${file.name} was not sent.` }] };
      end(reply);
      if (!reply.data) return;
      inTurn(async () => part("upload").setAttribute("value", reply.data));
      drawAll();
    };
    request.open("POST", `do/upload?${new URLSearchParams({ name: file.name })}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.send(file);
  }

  async function run() {
    const [body, control] = [fieldsOf(form), new AbortController()];
    const show = begin(() => control.abort());
    try {
      const response = await fetch("do/copy", { method: "POST", body, signal: control.signal });
      if (!response.ok || !response.body) return end(await response.json());
      for await (const [name, data] of eventsOf(response.body)) {
        if (name === "done") return end(data);
        show(data.text, data.part);
      }
    } catch {
      // The outcome is unknown, as it is if the stream ends early.
    }
    const cause = control.signal.aborted ? "Cancelled." : "The connection to the daemon was lost.";
    end({ problems: [{ message: `${cause} The destination stays as it was, unless the copy had just committed.` }] });
  }

  async function save() {
    const reply = await post("do/copy-as-task", fieldsOf(form));
    if (reply.data) design(reply.data);
    else (form.querySelector("dialog[open] .problems") ?? part("outcome")).replaceChildren(...refusal(reply));
  }

  const drawTargetSoon = afterPause(() => inTurn(() => draw("target")), 400);
  form.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLTextAreaElement) paint(target);
    if (target instanceof HTMLInputElement && target.name === "to.table") drawTargetSoon();
  });
  form.addEventListener("change", ({ target }) => {
    if (!(target instanceof Element) || target.matches("textarea, dialog *")) return;
    if (target instanceof HTMLInputElement && target.files?.length) {
      upload(target.files[0]);
      target.value = "";
    } else if (target.closest("#source")) drawAll();
    else inTurn(() => draw("target"));
  });
  form.addEventListener("click", ({ target, detail }) => {
    const what = target instanceof HTMLElement && target.dataset.do;
    if (what === "preview") drawAll(what);
    if (what === "save") inTurn(save);
    // A second click must not queue a second copy.
    if (what === "run" && detail < 2) inTurn(() => run().then(() => draw("target")));
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("beforeunload", (event) => busy && event.preventDefault());
}

/**
 * Reads server-sent events from the answer to a POST, which EventSource cannot make.
 * @param {ReadableStream<Uint8Array<ArrayBuffer>>} body
 * @returns {AsyncGenerator<[string, any]>}
 */
async function* eventsOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const events = (unread + piece.value).split("\n\n");
    unread = events.pop() ?? "";
    for (const event of events) {
      const [name, data] = event.split("\n");
      yield [name.slice("event: ".length), JSON.parse(data.slice("data: ".length))];
    }
  }
}
