// Shows the view that the address names.

import { addressOf, currentView, restorePlace, setCurrentView, watchAddress } from "./address.js";
import { sessionAt } from "./data.js";
import { drawDays } from "./days.js";
import { byId, notify } from "./dom.js";
import { showList, usualItem, watchList } from "./list.js";
import { pickContext, pickSession, watchPickers } from "./pickers.js";
import { drawSizes } from "./sizes.js";
import { sortTables, watchTables } from "./tables.js";
import { focusViewer, showViewer, watchViewer } from "./viewer.js";

/** @import { Arrival, View } from "./address.js" */
/** @import { Outline } from "./data.js" */

/** @type {Outline | undefined} */
let charted;
let latestRequest = 0;

/**
 * @param {View} asked
 * @param {Arrival} arrival
 */
async function showView(asked, arrival) {
  const request = ++latestRequest;
  document.body.ariaBusy = "true";
  sortTables(asked.sort);
  const session = pickSession(asked);
  const { outlines, texts } = await sessionAt(session?.index ?? -1);
  if (request !== latestRequest) return;

  const at = pickContext(outlines ?? [], asked);
  const outline = outlines?.[at];
  const item = asked.item ?? usualItem(outline?.items ?? [], asked)?.toString();
  const view = { ...asked, session: session?.key, context: outline?.name, item };
  const hasMoved = placeIn(view) !== placeIn(currentView());
  setCurrentView(view);
  notify("problem", problemWith(view, outlines, outline));
  byId("opened").hidden = !outline;
  if (outline) {
    if (outline !== charted) drawSizes(outline.chart);
    showList(outline.items, view);
    if (hasMoved) showViewer({ items: outline.items, texts: texts?.[at] }, view);
  }
  charted = outline;
  if (hasMoved || arrival.by !== "control" || byId("skip") === document.activeElement) bringIntoView(asked, arrival);
  document.body.ariaBusy = null;
}

/**
 * Leaves out the order of the tables, which does not move the reader.
 * @param {View} view
 */
const placeIn = ({ session, context, item, marker, follow, only, changed }) =>
  addressOf({ session, context, item, marker, follow, only, changed });

/**
 * @param {View} view
 * @param {Outline[] | null} outlines
 * @param {Outline | undefined} outline
 */
function problemWith(view, outlines, outline) {
  if (view.session === undefined) return "No session on this page matches.";
  if (!outlines) return "This session was left out to keep the page small.";
  if (!outline) return "This session has no such context.";
  return view.item === undefined || outline.items[Number(view.item)] ? "" : "This context has no such result.";
}

/**
 * @param {View} asked
 * @param {Arrival} arrival
 */
function bringIntoView(asked, { by, place }) {
  const namesResult = asked.item !== undefined && !byId("opened").hidden && !byId("viewer").hidden;
  if (namesResult && (asked.marker || by === "history")) {
    focusViewer(currentView());
  } else if (by === "link" || (by === "history" && (asked.session || asked.context || asked.only))) {
    byId("explorer").focus({ preventScroll: true });
    byId("explorer").scrollIntoView();
  }
  if (place) restorePlace(place);
}

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  // A phone also says so when its address bar slides away.
  if (innerWidth === drawnWidth) return;
  drawnWidth = innerWidth;
  drawDays();
  drawSizes(charted?.chart);
});

drawDays();
watchTables();
watchPickers();
watchList();
watchViewer();
watchAddress((view, arrival) => {
  showView(view, arrival).catch((error) => {
    notify("problem", `This session could not be opened: ${error}`);
    byId("opened").hidden = true;
    document.body.ariaBusy = null;
  });
});
