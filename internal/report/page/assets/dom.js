// Finds and makes elements. Tool text reaches the page only as text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} text
 * @param {string} [className]
 */
export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Element | string)[]} children
 */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @param {string} id
 * @param {string} [text]
 */
export function notify(id, text = "") {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

/**
 * Scrolls a box, and not the page.
 * @param {HTMLElement} box
 * @param {Element | null} target
 */
export function reveal(box, target) {
  box.scrollTop = target instanceof HTMLElement ? target.offsetTop - box.clientHeight / 4 : 0;
}

/** @param {number} number */
export const inDigits = (number) => number.toLocaleString("en");
