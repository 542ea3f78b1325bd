// Building the page. A string only ever becomes a text node or an attribute's value, so nothing is parsed as HTML.

/**
 * An element. An attribute named `on…` is a listener; one that is false or missing is left out.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child == null) return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Replaces an element's children. Focus that was on one with a `data-key` moves to the new one with that key.
 * @param {Element} parent @param {Child[]} children
 */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  parent.replaceChildren(...nodes(children));
  const heir = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** Random hex. `crypto.randomUUID` would do, but a page served over plain HTTP lacks it. */
export function randomId(bytes = 16) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Waits, or less if `signal` fires. @param {number} millis @param {AbortSignal} [signal] */
export function pause(millis, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve(null);
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : millis);
    signal?.addEventListener("abort", end);
  });
}

/**
 * Runs `work` now and again after each pause, while the tab is in view, until `signal` fires.
 * @param {AbortSignal} signal @param {() => number} millis @param {() => Promise<unknown>} work
 */
export async function repeat(signal, millis, work) {
  for (let first = true; !signal.aborted; first = false) {
    if (first || !document.hidden) await work();
    await pause(millis(), signal);
  }
}
