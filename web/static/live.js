// Keeps the page up to date: the daemon says when something changed, and the page fetches itself again.
import { morph } from "./dom.js";
import { showTimes } from "./time.js";

const retryAfter = 2000;
const lostAfter = 40_000;
const hiddenEvery = 30_000;

let fetching = false;
let stale = false;
/** Before this time, changes wait: a page that is slow to make, such as a search, must not keep the daemon busy. */
let restedAt = 0;
let resting = 0;

/** Fetches the page again, one request at a time. */
export async function refresh() {
  stale = true;
  if (fetching) return;
  fetching = true;
  try {
    while (stale) {
      stale = false;
      const began = performance.now();
      await fetchPage();
      restedAt = performance.now() + Math.min(3 * (performance.now() - began), 10_000);
    }
    showOffline(false);
  } catch {
    showOffline(true);
  } finally {
    fetching = false;
  }
}

async function fetchPage() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(lostAfter) });
  if (response.redirected) {
    // The session has ended. A page that is being typed in stays, so that the work can be copied.
    if (document.querySelector("main[data-live]")) location.assign(response.url);
    return;
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.getElementById("menu")) throw new Error("something other than the daemon answered");
  showTimes(fresh);
  document.title = fresh.title;
  for (const region of document.querySelectorAll("[data-live]")) {
    const twin = fresh.getElementById(region.id);
    if (twin) morph(region, twin);
  }
}

/** @param {boolean} offline */
function showOffline(offline) {
  document.getElementById("offline")?.toggleAttribute("hidden", !offline);
}

/** Follows the daemon's changes. A hidden tab only looks now and then, as browsers allow few connections to one host. */
export function keepLive() {
  /** @type {EventSource | undefined} */
  let source;
  let timer = 0;
  const lookAgainIn = (/** @type {number} */ delay) => {
    clearTimeout(timer);
    timer = setTimeout(() => refresh().then(connect), delay);
  };
  function connect() {
    source?.close();
    lookAgainIn(document.hidden ? hiddenEvery : lostAfter);
    if (document.hidden) return;
    source = new EventSource("live");
    source.addEventListener("changed", () => {
      lookAgainIn(lostAfter);
      clearTimeout(resting);
      resting = setTimeout(function whenRested() {
        if (fetching || performance.now() < restedAt) resting = setTimeout(whenRested, 100);
        else refresh();
      });
    });
    source.addEventListener("error", () => {
      source?.close();
      lookAgainIn(retryAfter);
    });
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}
