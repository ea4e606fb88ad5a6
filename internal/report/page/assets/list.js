// The list of a context's results. It is one stop for Tab, and the arrow keys move within it.

import { addressOf, currentView, go, lasting, onLink, viewAt } from "./address.js";
import { byId, element, find, inDigits, reveal } from "./dom.js";

/** @import { View } from "./address.js" */
/** @import { Item } from "./data.js" */

const itemList = byId("items");
const onlyChanged = find("changed", HTMLInputElement);

/** @param {Item} item */
const savingOf = (item) => item.before - item.after;

/**
 * Tells a group of results from one of whole sessions, such as a day's.
 * @param {string} [group]
 */
export const isOfResults = (group) => /^(tool|stage|reason|call):/.test(group ?? "");

/**
 * @param {Item} item
 * @param {string} [group]
 */
export const isInGroup = (item, group = "") => group === `call:${item.label}` || (item.groups ?? []).includes(group);

/**
 * @param {Item[]} items
 * @param {View} view
 * @returns {[number, Item][]} those to list, each with its index
 */
export function listedItems(items, { only, changed }) {
  return [...items.entries()].filter(
    ([, item]) => item.listed && (!changed || savingOf(item) !== 0) && (!isOfResults(only) || isInGroup(item, only)),
  );
}

/**
 * Returns the index of the result that saved most, or of the largest among the results of one call.
 * @param {Item[]} items
 * @param {View} view
 */
export function usualItem(items, view) {
  /** @param {Item} item */
  const worth = (item) => (view.only?.startsWith("call:") ? item.before : savingOf(item));
  return listedItems(items, view).sort(([, a], [, b]) => worth(b) - worth(a))[0]?.[0];
}

/**
 * @param {Item[]} items
 * @param {View} view
 */
export function showList(items, view) {
  onlyChanged.checked = Boolean(view.changed);
  const base = { session: view.session, context: view.context, item: "", ...lasting() };
  // Making the list again would lose the reader's place in it.
  if (itemList.dataset.shows !== addressOf(base)) {
    itemList.dataset.shows = addressOf(base);
    const rows = document.createDocumentFragment();
    for (const [index, item] of listedItems(items, view)) rows.append(rowOfItem(item, index, base));
    itemList.replaceChildren(rows.childElementCount ? rows : element("li", "No result to list.", "quiet"));
  }
  for (const link of itemList.querySelectorAll("a[tabindex='0']")) Object.assign(link, { tabIndex: -1, ariaCurrent: null });
  const row = document.getElementById(`item-${view.item}`);
  (row ?? itemList.querySelector("a"))?.setAttribute("tabindex", "0");
  if (!row) return;
  row.ariaCurrent = "true";
  const below = row.offsetTop - itemList.scrollTop;
  if (below < 0 || below > itemList.clientHeight - row.offsetHeight) reveal(itemList, row);
}

/**
 * @param {Item} item
 * @param {number} index
 * @param {View} base
 */
function rowOfItem(item, index, base) {
  const href = addressOf({ ...base, item: String(index) });
  const link = Object.assign(element("a", ""), { id: `item-${index}`, title: item.label, href, tabIndex: -1 });
  const size = savingOf(item)
    ? element("small", `${inDigits(item.before)} → ${inDigits(item.after)}`, "saved")
    : element("small", inDigits(item.before));
  link.append(element("span", item.label), size);
  const row = element("li", "");
  row.append(link);
  return row;
}

/** @param {KeyboardEvent} event */
function moveInList(event) {
  const links = [...itemList.querySelectorAll("a")];
  const at = event.target instanceof HTMLAnchorElement ? links.indexOf(event.target) : -1;
  const next = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  const link = links[next];
  if (!link) return;
  link.focus();
  go(viewAt(link.hash), { replace: true });
}

export function watchList() {
  onLink(itemList, go);
  itemList.addEventListener("keydown", moveInList);
  onlyChanged.addEventListener("change", () => go({ ...currentView(), changed: onlyChanged.checked ? "1" : "" }));
}
