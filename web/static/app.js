// Starts the behaviour that every page shares, and that of the parts that this page has.
import { handleForms } from "./forms.js";
import { keepLive } from "./live.js";
import { showTimes } from "./time.js";

showTimes(document);
setInterval(() => showTimes(document), 1000);
handleForms();
keepLive();

const output = document.getElementById("output");
if (output) (await import("./output.js")).followOutput(output);
const designer = document.getElementById("designer");
if (designer instanceof HTMLFormElement) (await import("./designer.js")).runDesigner(designer);
const sqlConsole = document.getElementById("console");
if (sqlConsole instanceof HTMLFormElement) (await import("./console.js")).runConsole(sqlConsole);

document.getElementById("skip")?.addEventListener("click", () => document.getElementById("main")?.focus());
document.querySelector("#menu [aria-current=page]")?.scrollIntoView({ block: "nearest", inline: "center" });

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea, select");
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && !typing && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});
