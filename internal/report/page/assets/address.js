// The address says all that the page shows. Controls only change it, and main.js then shows what it says.

import { byId } from "./dom.js";

/**
 * @typedef {object} View What is left out has a default.
 * @property {string} [session]
 * @property {string} [context]
 * @property {string} [item] An index among the context's items.
 * @property {string} [marker] An index among the item's markers.
 * @property {string} [follow] Set to show where that marker leads.
 * @property {string} [only] A group, such as "tool:Read".
 * @property {string} [find]
 * @property {string} [changed]
 * @property {string} [sort] For each sorted table, as in "by-tool.2.descending", with spaces between.
 */

/**
 * @typedef {object} Arrival How a view was reached.
 * @property {"control" | "link" | "history"} by
 * @property {Place} [place] Where the reader was on leaving it.
 * @typedef {{page: number, boxes: number[]}} Place
 */

const SCROLLED_BOXES = ["items", "before", "after"];

/** @type {(view: View, arrival: Arrival) => void} */
let onView = () => {};

/** @type {View} The view that is shown, with its defaults filled in. */
let shownView = {};

/** @param {string} hash @returns {View} */
export const viewAt = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

/** @param {View} view */
export function addressOf(view) {
  const given = Object.entries(view).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`;
}

export const currentView = () => shownView;

/** @param {View} view */
export function setCurrentView(view) {
  shownView = view;
}

/** What stays as the reader moves among sessions and results. */
export function lasting() {
  const { only, find, changed, sort } = shownView;
  return { only, find, changed, sort };
}

/**
 * @param {View} view
 * @param {{by?: Arrival["by"], replace?: boolean}} [how] With replace, Back skips the view that is left.
 */
export function go(view, { by = "control", replace = false } = {}) {
  if (replace) {
    history.replaceState(null, "", addressOf(view));
  } else {
    rememberPlace();
    history.pushState(null, "", addressOf(view));
  }
  onView(view, { by });
}

/**
 * Shows where a marker leads, so that Back returns to that marker.
 * @param {View} view
 */
export function follow(view) {
  if (!shownView.follow) history.replaceState(null, "", addressOf({ ...view, follow: "" }));
  const cameFromMarker = !shownView.follow;
  go(view);
  history.replaceState({ cameFromMarker }, "");
}

export function backToMarker() {
  if (history.state?.cameFromMarker) history.back();
  else go({ ...shownView, follow: "" });
}

function rememberPlace() {
  const place = { page: scrollY, boxes: SCROLLED_BOXES.map((id) => byId(id).scrollTop) };
  history.replaceState({ ...history.state, place }, "");
}

/** @param {Place} place */
export function restorePlace(place) {
  for (const [i, id] of SCROLLED_BOXES.entries()) byId(id).scrollTop = place.boxes[i] ?? 0;
  scrollTo(0, place.page);
}

/**
 * Handles a plain click on a link within the page. With a key held, the browser may open it elsewhere.
 * @param {HTMLElement} within
 * @param {(view: View) => void} open
 */
export function onLink(within, open) {
  within.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(viewAt(link.hash));
  });
}

/** @param {typeof onView} show is called now, and whenever the address changes. */
export function watchAddress(show) {
  onView = show;
  // The browser would scroll before the session is unpacked.
  history.scrollRestoration = "manual";
  const arrive = () => show(viewAt(location.hash), { by: "history", place: history.state?.place });
  addEventListener("popstate", arrive);
  addEventListener("beforeunload", rememberPlace);
  arrive();
}
