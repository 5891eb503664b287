// Small helpers for building and changing the page.

/**
 * Makes an element that holds text.
 * @param {string} tag
 * @param {string} text
 */
export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/**
 * Returns a function that calls action once calls to it have paused.
 * @param {() => void} action
 */
export function afterPause(action, milliseconds = 250) {
  let timer = 0;
  const cancel = () => clearTimeout(timer);
  const start = () => {
    cancel();
    timer = setTimeout(action, milliseconds);
  };
  return Object.assign(start, { cancel });
}

/**
 * Makes an element's content like another's, leaving focus, selection, scrolling and what was typed alone.
 * @param {Element} old
 * @param {Element} fresh
 */
export function morph(old, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  const byID = new Map([...old.children].map((child) => [child.id, child]));

  let place = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = idOf(child) ? byID.get(idOf(child)) : place && isLike(place, child) ? place : undefined;
    // What has gone from before the twin is removed, since moving the twin would lose its focus and scrolling.
    while (twin && place && place !== twin && !idOf(place)) place = removeFrom(place);
    if (twin && twin === place) place = twin.nextSibling;
    else old.insertBefore(twin ?? child, place);
    if (twin) update(twin, child);
  }
  while (place) place = removeFrom(place);
}

/**
 * Removes a node, and returns the next.
 * @param {ChildNode} node
 */
function removeFrom(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}

/**
 * A form is never reused for another action: Start must not turn into Stop under the keyboard's focus.
 * @param {Node} old
 * @param {Node} fresh
 */
function isLike(old, fresh) {
  const action = (/** @type {Node} */ node) => (node instanceof Element ? node.getAttribute("action") : null);
  return !idOf(old) && old.nodeName === fresh.nodeName && action(old) === action(fresh);
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // An open dialog stays as it is, and so do its neighbours, lest it be removed while in use.
  if (old.matches("[data-keep], :has(> dialog[open])") || old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  morph(old, fresh);
}
