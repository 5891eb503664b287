// Sends forms without leaving the page, so that a refusal loses nothing that was typed.
import { afterPause, element } from "./dom.js";
import { refresh } from "./live.js";
import { showTimes } from "./time.js";

/**
 * @typedef {{line?: number, message: string}} Problem
 * @typedef {{message?: string, location?: string, html?: string, data?: any, problems?: Problem[]}} Reply
 */

/** @param {HTMLFormElement} form @param {HTMLElement | null} [submitter] */
export function fieldsOf(form, submitter) {
  const fields = new URLSearchParams([...new FormData(form, submitter)].map(([key, value]) => [key, String(value)]));
  // The daemon does not know the browser's zone.
  for (const { type, name, value } of form.querySelectorAll("input")) if (type === "datetime-local" && value) fields.set(name, new Date(value).toISOString());
  return fields;
}

/**
 * Calls an action. A failure of any kind comes back as problems.
 * @param {string} action
 * @param {URLSearchParams} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export async function post(action, body, signal) {
  try {
    return await (await fetch(action, { method: "POST", body, signal })).json();
  } catch {
    return { problems: [{ message: signal?.aborted ? "Cancelled." : "The daemon did not answer. Check whether this was done before you try again." }] };
  }
}

/**
 * Puts a piece of a page, which the daemon's templates have escaped, into an element.
 * @param {Element} place
 * @param {string} html
 */
export function fill(place, html) {
  place.innerHTML = html;
  showTimes(place);
}

/** @param {Reply} reply */
export function refusal(reply) {
  return (reply.problems ?? []).map(({ line, message }) => element("p", line ? `Line ${line}: ${message}` : message, "notice bad"));
}

/**
 * Opens the designer on a new task.
 * @param {string} yaml
 */
export function design(yaml) {
  sessionStorage.setItem("draft", yaml);
  location.assign("edit/tasks#draft");
}

/** @param {string} text */
export function toast(text, tone = "good") {
  const note = element("p", text, `notice ${tone}`);
  note.addEventListener("click", () => note.remove());
  document.getElementById("toasts")?.append(note);
  setTimeout(() => note.remove(), tone === "good" ? 5000 : 15_000);
}

/**
 * Opens another page, and shows a message there.
 * @param {string} address
 * @param {string} [message]
 */
export function goTo(address, message) {
  if (message) sessionStorage.setItem("toast", message);
  location.assign(address);
}

/**
 * Shows a piece of a page in a dialog, and forgets it when that is closed.
 * @param {string} html
 */
function present(html) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  fill(dialog, html);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.querySelector("[data-copies]")?.addEventListener("click", ({ target }) => {
    getSelection()?.selectAllChildren(dialog.querySelector("pre") ?? dialog);
    // navigator.clipboard is there only over HTTPS.
    if (document.execCommand("copy") && target instanceof Element) target.textContent = "Copied";
  });
  dialog.showModal();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function send(form, submitter) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const reply = await post(form.getAttribute("action") ?? "", fieldsOf(form, submitter));
  if (reply.location && !reply.problems) {
    goTo(reply.location, reply.message);
    return;
  }
  form.ariaBusy = "false";
  const place = form.querySelector(".problems");
  place?.replaceChildren(...refusal(reply));
  if (!place) refusal(reply).forEach(({ textContent }) => toast(textContent ?? "", "bad"));
  if (!reply.problems && form.closest("dialog")) (form.closest("dialog")?.close(), form.reset());
  if (reply.html) present(reply.html);
  if (reply.message) toast(reply.message);
  refresh();
}

/** Keeps a list's filters in the address, and shows what they select. */
const filter = afterPause(() => {
  const form = document.querySelector("form.filters");
  if (!(form instanceof HTMLFormElement)) return;
  const query = new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value));
  history.replaceState(null, "", location.pathname + (query.size ? `?${query}` : ""));
  refresh();
}, 150);

export function handleForms() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || event.defaultPrevented) return;
    const fields = fieldsOf(form);
    // The browser itself sends the form whose answer is a download, unless that will be a refusal.
    if (form.matches("[action='do/backup']") && fields.get("passphrase") === fields.get("again")) return form.closest("dialog")?.close();
    event.preventDefault();
    if (form.matches(".filters")) filter();
    else send(form, event.submitter);
  });
  document.addEventListener("input", ({ target }) => {
    if (target instanceof Element && target.closest("form.filters")) filter();
  });
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    const dialog = target.closest("[data-opens]")?.nextElementSibling;
    if (dialog instanceof HTMLDialogElement) dialog.showModal();
    target.closest("[data-closes]")?.closest("dialog")?.close();
  });
  // A page that the Back button restores is as it was left: in the middle of sending.
  addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => (form.ariaBusy = null)));

  const carried = sessionStorage.getItem("toast");
  sessionStorage.removeItem("toast");
  if (carried) toast(carried);
}
