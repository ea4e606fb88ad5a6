// The chart of spending by day.

import { currentView, go } from "./address.js";
import { byId, shape } from "./dom.js";
import { addTip, frameIn } from "./plot.js";

/** @import { DayChart } from "./data.js" */

const MAX_BAR_WIDTH = 48;

export function drawDays() {
  const box = document.getElementById("days");
  if (!box) return;
  /** @type {DayChart} */
  const chart = JSON.parse(box.dataset.chart ?? "");
  const { days } = chart;
  byId("has-least").hidden = !days.some((day) => day.least);
  byId("has-day-budget").hidden = !chart.budget;

  const dates = days.map((day) => day.date);
  const frame = frameIn(box, chart, dates, 190);
  const { svg, x, y, step } = frame;
  const width = Math.min(0.75 * step, MAX_BAR_WIDTH);
  for (const [index, day] of days.entries()) {
    const look = `${day.over ? "over" : "with"} ${day.least ? "least" : ""}`;
    const height = Math.max(y(0) - y(day.cost), 1);
    svg.append(shape("rect", { class: look, x: x(index) - width / 2, y: y(0) - height, width, height }));
  }
  /** @param {number} index */
  const openDay = (index) => go({ only: `day:${dates[index]}`, sort: currentView().sort }, { by: "link" });
  addTip(box, frame, (index) => days[index]?.words ?? [], openDay);
}
