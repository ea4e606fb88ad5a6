// The choice of a session and a context.

import { currentView, go, lasting } from "./address.js";
import { byId, find } from "./dom.js";
import { isInGroup, isOfResults } from "./list.js";

/** @import { View } from "./address.js" */
/** @import { Outline } from "./data.js" */

const sessionPicker = find("session", HTMLSelectElement);
const contextPicker = find("context", HTMLSelectElement);
const findField = find("find", HTMLInputElement);
const allSessions = [...sessionPicker.options].map((option, index) => {
  /** @type {string[]} */
  const groups = JSON.parse(option.dataset.groups ?? "null") ?? [];
  return { option, index, groups, key: option.value, words: `${option.text} ${option.value}`.toLowerCase() };
});

/**
 * Offers the sessions that a view allows, and returns the one to open.
 * @param {View} view
 */
export function pickSession({ session, only, find: words = "" }) {
  const offered = allSessions.filter(
    (s) => s.key === session || (s.words.includes(words.toLowerCase()) && (!only || s.groups.includes(only))),
  );
  const options = offered.map((s) => s.option);
  if (options.length !== sessionPicker.length || options.some((option, i) => option !== sessionPicker.options[i])) {
    sessionPicker.replaceChildren(...options);
  }
  const chosen = session ? offered.find((s) => s.key === session) : offered[0];
  sessionPicker.selectedIndex = chosen ? offered.indexOf(chosen) : -1;
  findField.value = words;
  byId("filter").hidden = !only;
  const count = `${offered.length} of ${allSessions.length} sessions`;
  byId("filter-words").textContent = `Only ${only?.replace(":", " ")}${allSessions.length > 1 ? `: ${count}` : ""}`;
  return chosen;
}

/**
 * Offers a session's contexts, and returns the index of the one to open, or -1 if it lacks the view's.
 * @param {Outline[]} outlines
 * @param {View} view
 */
export function pickContext(outlines, { context, only }) {
  const names = outlines.map((outline) => outline.name);
  const fitting = outlines.filter(({ items }) => !isOfResults(only) || items.some((item) => isInGroup(item, only)));
  const usual = fitting.find((outline) => outline.name === "main") ?? fitting[0] ?? outlines[0];
  contextPicker.replaceChildren(...names.map((name) => new Option(name, name)));
  contextPicker.selectedIndex = names.indexOf(context ?? usual?.name ?? "");
  return contextPicker.selectedIndex;
}

export function watchPickers() {
  byId("find-label").hidden = allSessions.length < 10;
  findField.addEventListener("input", () => go({ ...lasting(), find: findField.value }, { replace: true }));
  sessionPicker.addEventListener("change", () => go({ session: sessionPicker.value, ...lasting() }));
  contextPicker.addEventListener("change", () =>
    go({ session: sessionPicker.value, context: contextPicker.value, ...lasting() }),
  );
  byId("show-all").addEventListener("click", () => {
    go({ ...currentView(), only: "" });
    sessionPicker.focus();
  });
}
