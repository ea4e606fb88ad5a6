// Shows one result before and after, or where one of its markers leads.

import { addressOf, backToMarker, currentView, follow, go, onLink } from "./address.js";
import { byId, element, notify, reveal } from "./dom.js";
import { listedItems } from "./list.js";

/** @import { View } from "./address.js" */
/** @import { Context, ItemText, Lead, Mark, Pane } from "./data.js" */

/** @type {ItemText} */
const LEFT_OUT = { notice: "The text of this session was left out to keep the page small." };

/** @type {Context} */
let viewed = { items: [], texts: [] };

/** @param {number} index */
const textAt = (index) => viewed.texts?.[index] ?? LEFT_OUT;

/**
 * @param {Context} context
 * @param {View} view
 */
export function showViewer(context, view) {
  viewed = context;
  const index = Number(view.item);
  byId("viewer").hidden = !context.items[index];
  const lead = view.follow ? textAt(index).leads?.[Number(view.marker)] : undefined;
  byId("back").hidden = !lead;
  byId("steps").hidden = Boolean(lead) || markerViews().length === 0;
  if (lead) showLead(lead, view);
  else showResult(index, view);
}

/**
 * @param {number} index
 * @param {View} view
 */
function showResult(index, view) {
  const { before, after, notice } = textAt(index);
  showHeading(viewed.items[index]?.label, viewed.items[index]?.remark, notice);
  showPane("before", before, view);
  showPane("after", after, view);
  reveal(byId("before"), byId("before").querySelector("mark"));
  reveal(byId("after"), document.getElementById(`marker-${view.marker ?? 0}`));
}

/**
 * @param {Lead} lead
 * @param {View} view
 */
function showLead({ gap, source, span, text, notice }, view) {
  const holder = viewed.items[Number(view.item)]?.label;
  const sourceText = source === undefined ? {} : textAt(source);
  if (source === undefined) showHeading(gap ? `Left out of ${holder}` : `Folded in ${holder}`, "", notice);
  else if (source === Number(view.item)) showHeading(`Source: above, in ${holder}`, "", notice);
  else showHeading(`Source: ${viewed.items[source]?.label}`, "", notice && `${notice} ${sourceText.notice ?? ""}`);

  showPane("before", text ? { title: "What the marker stands for", text, marks: [] } : undefined, view);
  const pane = sourceText.after;
  const highlighted = pane && span ? { ...pane, marks: withHighlight(pane.marks, span) } : pane;
  showPane("after", highlighted, { ...view, item: String(source) });
  reveal(byId("before"), null);
  reveal(byId("after"), byId("after").querySelector("mark.source"));
}

/**
 * @param {Mark[]} marks
 * @param {[number, number]} span
 */
const withHighlight = (marks, [start, end]) => [...marks, { start, end, kind: "source" }].sort((a, b) => a.start - b.start);

function showHeading(label = "", remark = "", notice = "") {
  byId("label").textContent = label;
  byId("remark").textContent = remark;
  notify("notice", notice);
}

/**
 * @param {"before" | "after"} side
 * @param {Pane | undefined} pane
 * @param {View} view that of the item whose text it is
 */
function showPane(side, pane, view) {
  const { title = "", text = "", marks = [] } = pane ?? {};
  byId(`${side}-pane`).hidden = !pane;
  byId(`${side}-title`).textContent = title;
  if (side === "before") {
    for (const kind of ["folded", "removed"]) byId(`has-${kind}`).hidden = !marks.some((mark) => mark.kind === kind);
  }
  const content = document.createDocumentFragment();
  let done = 0;
  let markers = 0;
  for (const { start, end, kind } of marks) {
    const words = text.slice(Math.max(start, done), end);
    content.append(
      text.slice(done, start),
      kind === "marker" ? markerLink(words, view, markers++) : element("mark", words, kind),
    );
    done = Math.max(done, end);
  }
  content.append(text.slice(done));
  byId(side).replaceChildren(content);
}

/**
 * @param {string} words
 * @param {View} view
 * @param {number} index
 */
function markerLink(words, view, index) {
  const lead = textAt(Number(view.item)).leads?.[index];
  const link = element("a", words, lead?.source === undefined ? "marker gap" : "marker");
  return Object.assign(link, { id: `marker-${index}`, href: addressOf({ ...view, marker: String(index), follow: "1" }) });
}

/** The markers of the listed results, in order. */
function markerViews() {
  return listedItems(viewed.items, currentView()).flatMap(([item]) =>
    (textAt(item).leads ?? []).map((_, marker) => ({ item, marker })),
  );
}

/**
 * Goes to the next marker or the one before, in this result or another, and round at the ends.
 * @param {1 | -1} direction
 */
function stepToMarker(direction) {
  const view = currentView();
  const all = direction > 0 ? markerViews() : markerViews().reverse();
  const [item, marker] = [Number(view.item), Number(view.marker ?? -1)];
  const next = all.find((other) => direction * (other.item - item || other.marker - marker) > 0) ?? all[0];
  if (next) go({ ...view, item: String(next.item), marker: String(next.marker), follow: "" }, { replace: true });
}

/**
 * Puts the focus on the marker or the source that a view is about, and that on the screen.
 * @param {View} view
 */
export function focusViewer(view) {
  const marker = view.follow ? null : document.getElementById(`marker-${view.marker}`);
  const isStepping = byId("steps").contains(document.activeElement) && !view.follow;
  for (const other of document.querySelectorAll(".marker[aria-current]")) other.ariaCurrent = null;
  if (marker) marker.ariaCurrent = "true";
  if (!isStepping) (marker ?? byId(byId("back").hidden ? "viewer" : "back")).focus({ preventScroll: true });
  byId("viewer").scrollIntoView({ block: "nearest" });
}

function skipToMarker() {
  const view = currentView();
  if (textAt(Number(view.item)).leads) go({ ...view, marker: "0", follow: "" });
  else if (markerViews().length > 0) stepToMarker(1);
  else byId("explorer").focus();
}

export function watchViewer() {
  onLink(byId("after"), (view) => follow({ ...view, sort: currentView().sort }));
  byId("back").addEventListener("click", backToMarker);
  byId("previous").addEventListener("click", () => stepToMarker(-1));
  byId("next").addEventListener("click", () => stepToMarker(1));
  byId("skip").addEventListener("click", skipToMarker);
}
