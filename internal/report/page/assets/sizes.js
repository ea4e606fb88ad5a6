// The chart of a context's size at each model call.

import { byId, inDigits, shape } from "./dom.js";
import { addTip, frameIn } from "./plot.js";

/** @import { Chart, Point } from "./data.js" */

/** @param {Chart | null | undefined} chart */
export function drawSizes(chart) {
  const box = byId("chart");
  const points = chart?.points ?? [];
  byId("caption").textContent = chart?.caption ?? "This context has too few model calls to chart.";
  byId("has-compactions").hidden = !points.some((point) => point.afterLoss);
  byId("has-drops").hidden = !points.some((point) => point.drop && !point.afterLoss);
  byId("has-budget").hidden = !chart?.budget;
  box.hidden = !chart;
  if (!chart) return;

  const labels = points.map((point) => String(point.call));
  const frame = frameIn(box, chart, labels, 240);
  const { svg, x, y } = frame;
  for (const line of /** @type {const} */ (["without", "with"])) {
    const corners = points.map((point, index) => `${x(index)},${y(point[line])}`);
    svg.append(shape("path", { class: line, d: `M${corners.join(" L")}` }));
  }
  for (const [index, point] of points.entries()) {
    if (!point.drop) continue;
    svg.append(shape("circle", { class: point.afterLoss ? "compaction" : "drop", cx: x(index), cy: y(point.with), r: 5 }));
  }
  const tips = points.map(wordsOfPoint);
  addTip(box, frame, (index) => tips[index] ?? []);
}

/** @param {Point} point */
function wordsOfPoint(point) {
  const words = [`Call ${inDigits(point.call)}`, `${inDigits(point.without)} without ibid`, `${inDigits(point.with)} with ibid`];
  return point.drop ? [...words, point.drop] : words;
}
